// The first and cheapest cut among the arms. h(b) - h(a) <= h(b - a), so an arm that scores below
// the favourite at every point of the outer ellipsoid is out, however wide the two arms' brackets
// are.
#pragma once

#include "anyglm/lazy/outer_ellipsoid.hpp"
#include "anyglm/lazy/race.hpp"

namespace anyglm {

template <int D>
class Screen {
  // At d = 2 the arms fill the vector registers, and above that each arm's coordinates do.
  using Table =
      Eigen::Matrix<double, D, Eigen::Dynamic, D == 2 ? Eigen::RowMajor : Eigen::ColMajor>;

 public:
  // Lists the arms that the favourite does not beat by `lead` throughout the ellipsoid.
  void run(const OuterEllipsoid<D>& outer, const RowsView& arms, double lead, Shortlist& out) {
    const Index count = arms.rows();
    rotate(outer, arms);

    const double best = leads_.head(count).maxCoeff();
    const double* scores = leads_.data();
    favourite_ = std::find(scores, scores + count - 1, best) - scores;
    const auto first = rotated(favourite_);
    const double bar =
        best - lead - margin::kRotation * outer.first().size() * first.cwiseAbs().sum();

    // Positive where the lead exceeds the ellipsoid's half-width along the difference.
    auto leads = leads_.head(count).array();
    if constexpr (D == 2) {
      const auto spread = [&](Index j) {
        return (rotated_.row(j).head(count).transpose().array() - first[j]).square() *
               outer.first().squared_axes[j];
      };
      leads = (bar - leads) * (bar - leads).abs() - spread(0) - spread(1);
    } else {
      leads = (bar - leads) * (bar - leads).abs();
      for (Index i = 0; i < count; ++i)
        leads[i] -= (rotated(i) - first).cwiseAbs2().dot(outer.first().squared_axes);
    }
    leads[favourite_] = 0;
    Index* const kept = kept_.data();
    Index size = 0;
    for (Index i = 0; i < count; ++i) {  // without a branch, which would be hard to predict
      kept[size] = i;
      size += !(scores[i] > 0);
    }
    out.arms.assign(kept, kept + size);
    for (Index i = 0; out.audit && i < count; ++i)
      out.record(i, {-kInfinity, outer.first().support(rotated(i))});
  }

  // The arm with the best score at the centre.
  Index favourite() const { return favourite_; }

  // An arm of the last run, in the ellipsoid's basis.
  typename Table::ConstColXpr rotated(Index arm) const { return rotated_.col(arm); }

  // The first step of `run`. It also puts each arm's score at the centre in `leads_`.
  void rotate(const OuterEllipsoid<D>& outer, const RowsView& arms) {
    const Index count = arms.rows();
    if (rotated_.cols() < count) {
      leads_.resize(count);
      kept_.resize(count);
      rotated_.resize(arms.cols(), count);
    }
    if constexpr (D == 2) {
      const Mat<2> basis = outer.basis();
      const Vec<2> centre = outer.first().centre;
      const auto turn = [&](auto x0, auto x1, auto&& u, auto&& v, auto&& score) {
        u = basis(0, 0) * x0 + basis(1, 0) * x1;
        v = basis(0, 1) * x0 + basis(1, 1) * x1;
        score = centre[0] * u + centre[1] * v;
      };
      const double* x = arms.data();
      double *u = rotated_.row(0).data(), *v = rotated_.row(1).data(), *score = leads_.data();
      using Pair = Eigen::Map<Vec<2>>;
      Index i = 0;
      for (; i + 2 <= count; i += 2, x += 4) {  // two arms fill a vector register
        turn(Vec<2>(x[0], x[2]), Vec<2>(x[1], x[3]), Pair(u + i), Pair(v + i), Pair(score + i));
      }
      if (i < count) turn(x[0], x[1], u[i], v[i], score[i]);
    } else {
      if (!repeats(outer, arms))
        multiply(outer.inverse_basis(), arms.data(), rotated_.data(), count);
      leads_.head(count).noalias() = rotated_.leftCols(count).transpose() * outer.first().centre;
    }
  }

 private:
  // Whether `rotated_` already holds these arms in this basis. Otherwise they are noted.
  bool repeats(const OuterEllipsoid<D>& outer, const RowsView& arms) {
    if (arms.cols() < tuning::screen::kRememberFromDim) return false;
    if (basis_ == outer.bases() && arms.rows() == last_.rows() && arms == last_) return true;
    basis_ = -1;
    last_ = arms;
    basis_ = outer.bases();
    return false;
  }

  RowMatrix last_;
  Index basis_ = -1;
  Table rotated_;
  Vector leads_;
  std::vector<Index> kept_;
  Index favourite_ = 0;
};

}  // namespace anyglm
