#include "anyglm/lazy/lazy_ellipsoid.hpp"

#include "anyglm/lazy/least_loss.hpp"
#include "anyglm/linalg/row_space.hpp"
#include "anyglm/solve/mle.hpp"
#include "anyglm/solve/support_search.hpp"

namespace anyglm {
namespace {

using tuning::ellipsoid::kMaxRefinements;
using tuning::ellipsoid::kUsefulRho;

struct BracketedArm {
  Index arm;
  Bracket value;
};

template <int D>
class BracketedEllipsoid final : public LazyEllipsoid {
 public:
  BracketedEllipsoid(const Likelihood& likelihood, const Space& space)
      : likelihood_(likelihood),
        tracker_(likelihood, space),
        quadratic_(space.dim()),
        system_(space.dim()),
        model_(space, nullptr, Effort::quick(tuning::ellipsoid::kAccuracy)),
        search_(space.dim()),
        x_(space.dim()),
        image_(space.dim()),
        origin_(space.dim()),
        penalized_(space.dim()),
        penalized_model_(space, &likelihood, Effort::quick(tuning::tracker::kAccuracy)),
        penalized_step_(space.dim()) {}

  std::optional<bool> contains(const VectorView& theta, Shape shape) override {
    int refinements = 0;
    do {
      if (!enclose(shape)) continue;
      x_ = theta - quadratic_.theta;
      const double distance = std::sqrt(system_.curvature(x_));
      if (distance < radius_.lower * (1 - margin::kSecondOrder)) return true;
      if (distance > radius_.upper * (1 + margin::kSecondOrder)) return false;
    } while (++refinements < kMaxRefinements && refine());
    return std::nullopt;
  }

  void shortlist(const RowsView& arms, Shape shape, bool within_space, double tolerance,
                 Shortlist& out) override {
    contenders_.clear();
    for (Index i = 0; i < arms.rows(); ++i) contenders_.push_back({i, {}});
    int refinements = 0;
    bool settled = false;
    do {
      if (!enclose(shape)) continue;
      for (BracketedArm& c : contenders_) {
        bound_by_closed_form(row_of(arms, c.arm), within_space, c.value);
        out.record(c.arm, c.value);
      }
      settled =
          settle(contenders_, tolerance) || (within_space && settle_in_space(arms, tolerance, out));
    } while (!settled && ++refinements < kMaxRefinements && refine());
    out.keep(contenders_, settled);
  }

  std::unique_ptr<LazyScores> scores(const RowsView& arms, Shape shape) override {
    return std::make_unique<Scores>(*this, arms, shape);
  }

 private:
  // An arm is bounded within the space once for each enclosure, and then asks for a closer one.
  class Scores final : public LazyScores {
   public:
    Scores(BracketedEllipsoid& owner, const RowsView& arms, Shape shape)
        : owner_(owner), arms_(arms), shape_(shape), entries_(arms.rows()) {
      if (!owner.enclose(shape)) return;
      for (Index i = 0; i < arms.rows(); ++i) {
        owner.bound_by_closed_form(row_of(arms, i), true, entries_[i].value);
      }
    }

    Bracket bracket(Index arm) const override { return entries_[arm].value; }
    double estimate(Index arm) const override { return entries_[arm].value.upper; }

    bool refine(Index arm, double) override {
      Entry& entry = entries_[arm];
      if (entry.enclosure == enclosure_) {
        if (enclosure_ == kMaxRefinements || !owner_.refine()) return false;
        ++enclosure_;
      }
      entry.enclosure = enclosure_;
      if (!owner_.enclose(shape_)) return true;
      owner_.bound_by_closed_form(row_of(arms_, arm), true, entry.value);
      if (!(owner_.radius_.lower > 0) || owner_.x_.norm() < margin::kShortest) return true;
      owner_.model_.attach(owner_.quadratic_);
      owner_.search_.bound(owner_.model_, owner_.x_, owner_.enclosure(), entry.value);
      return true;
    }

   private:
    struct Entry {
      Bracket value;
      int enclosure = -1;
    };

    BracketedEllipsoid& owner_;
    RowsView arms_;
    Shape shape_;
    std::vector<Entry> entries_;
    int enclosure_ = 0;
  };

  // Leaves the arm in `x_`.
  void bound_by_closed_form(const VectorView& x, bool within_space, Bracket& value) {
    x_ = x;
    system_.solve(x_, image_);
    const double centre = x_.dot(quadratic_.theta), spread = std::sqrt(x_.dot(image_));
    value.cap(centre + radius_.upper * spread);
    value.raise(centre + (within_space ? -distance_ : radius_.lower) * spread);
  }

  Sublevel<D> enclosure() const {
    return {{square(radius_.lower) / 2, square(radius_.upper) / 2}, quadratic_.theta, 0};
  }

  bool refine() {
    if (exhausted_rows_ == likelihood_.rows_seen()) return false;
    enclosed_rows_ = -1;
    if (!tracker_.improve()) exhausted_rows_ = likelihood_.rows_seen();
    return true;
  }

  // H(mle) is within e^(+-rho) of the point's Hessian, and the MLE within `distance_` of the
  // centre.
  bool enclose(Shape shape) {
    if (enclosed_rows_ != likelihood_.rows_seen() || shape.ridge != ridge_) {
      tracker_.update();
      quadratic_.theta = tracker_.estimate();
      auto distance = tracker_.distance();
      if (distance.rho == kInfinity && !model_.space().has_faces())
        distance = locate_in_row_space();
      rho_ = distance.rho;
      distance_ = (distance.in_hessian_norm + last_step_of_fit()) *
                  std::sqrt(1 + shape.ridge * distance.inverse_trace) * (1 + margin::kSecondOrder);
      quadratic_.hessian = tracker_.point().hessian;
      quadratic_.hessian.diagonal().array() += shape.ridge;
      system_.reset(quadratic_.hessian);
      if (rho_ < kUsefulRho) {
        // Damping and rounding move the factored matrix from A by this share of it at most.
        system_.shift(0);
        const double noise = tracker_.point().hessian_error + kEpsilon * square(double(x_.size()));
        const double leak = system_.inverse_diagonal().dot(system_.damping() +
                                                           noise * quadratic_.hessian.diagonal());
        rho_ = leak < margin::kMostLeak ? rho_ + margin::kRhoPerLeak * leak : kInfinity;
      }
      enclosed_rows_ = likelihood_.rows_seen();
      ridge_ = shape.ridge;
    }
    if (!(rho_ < kUsefulRho)) return false;
    const double stretch = std::exp(rho_ / 2) * (1 + margin::kSolvedDigits);
    radius_ = {shape.radius / stretch - distance_, shape.radius * stretch + distance_};
    return true;
  }

  // The set is centred on the fitted MLE, and this bounds the step from there to the exact one, in
  // the norm of H. A `largest_change` of 1 has D'HD <= sum_j H_jj / min(column j's scale, X)^2.
  double last_step_of_fit() const {
    static_assert(2 * tuning::mle::kNegligibleStep <= margin::kLastStep);
    double sum = 0;
    for (Index j = 0; j < x_.size(); ++j) {
      const double scale = std::min(likelihood_.column_scales()[j], likelihood_.largest_norm());
      sum += tracker_.point().hessian(j, j) / (square(scale) + margin::kNotZero);
    }
    return margin::kLastStep * std::sqrt(sum);
  }

  // Where the rows leave directions out, the MLE of least norm has no part in them. It is then also
  // the minimiser of L plus a penalty on that part, whose Hessian is definite.
  typename LocalModel<D>::Distance locate_in_row_space() {
    if (!find_row_space() || !flat_outside()) return {};
    const Matrix& projector = projector_;
    const Index dim = projector.rows();
    penalized_ = tracker_.point();
    penalized_.theta = projector.lazyProduct(tracker_.point().theta);
    penalized_.hessian +=
        (1 + penalized_.hessian.trace()) * (Matrix::Identity(dim, dim) - projector);
    penalized_model_.attach(penalized_);
    penalized_model_.minimize(penalized_step_);
    penalized_model_.destination(penalized_step_, quadratic_.theta);
    const auto distance = penalized_model_.distance_to_mle(penalized_step_, quadratic_.theta);
    // If the rows are badly conditioned, rounding blurs which directions they leave out.
    if (!(distance.inverse_trace * penalized_.hessian.trace() < margin::kTrustedCondition))
      return {};
    return distance;
  }

  // True if every row lies, to rounding, in a proper subspace, which `projector_` then projects on.
  // The rows themselves are checked: in their Gram matrix, 7 digits of collinearity pass for all.
  bool find_row_space() {
    const auto holds_new_rows = [&] {
      const auto check = [&](const Vector& x, double) {
        spanned_ &= (x - projector_.lazyProduct(x)).norm() <= margin::kInSubspace * x.norm();
      };
      likelihood_.for_each_row(check, &checked_);
      return spanned_;
    };
    if (spanned_ && holds_new_rows()) return true;
    likelihood_.catch_up(origin_);
    const Matrix basis = row_space_basis(origin_.hessian);
    if (basis.cols() == basis.rows()) return false;
    projector_ = basis.lazyProduct(basis.transpose());
    checked_ = Tally();
    spanned_ = true;
    return holds_new_rows();
  }

  // Even rounding can tilt a steep loss enough to send the MLE to the boundary.
  // `fit_mle` takes the least norm only where that costs no loss, judged
  // by the loss's size at the MLE, which after a close fit is far below that at the point.
  bool flat_outside() {
    const Expansion<D>& point = tracker_.point();
    const double tilt = (point.gradient - projector_.lazyProduct(point.gradient)).norm();
    const double least = point.loss - tracker_.model().decrease(tracker_.estimate() - point.theta);
    const double size = std::min(point.magnitude, std::abs(least));
    const double rounding = size > 0 ? point.loss_error * size / point.magnitude : 0;
    return 2 * model_.space().radius() * tilt <= rounding + negligible_loss(size);
  }

  bool settle_in_space(const RowsView& arms, double tolerance, const Shortlist& out) {
    if (!(radius_.lower > 0)) return false;
    const Sublevel<D> set = enclosure();
    model_.attach(quadratic_);
    double best = -kInfinity;
    for (BracketedArm& c : contenders_) {
      x_ = row_of(arms, c.arm);
      if (c.value.upper < best - tolerance || x_.norm() < margin::kShortest) continue;
      search_.bound(model_, x_, set, c.value);
      best = std::max(best, c.value.lower);
      out.record(c.arm, c.value);
    }
    return settle(contenders_, tolerance);
  }

  const Likelihood& likelihood_;
  LeastLoss<D> tracker_;
  Expansion<D> quadratic_;  // ||theta - centre||_A^2 / 2 at the centre
  DenseSystem<D> system_;
  LocalModel<D> model_;
  SupportSearch<D> search_;
  Vec<D> x_, image_;
  Matrix projector_;
  Tally checked_;
  bool spanned_ = false;
  Expansion<D> origin_, penalized_;
  LocalModel<D> penalized_model_;
  ModelStep<D> penalized_step_;
  Index enclosed_rows_ = -1, exhausted_rows_ = -1;
  double ridge_ = 0, rho_ = 0, distance_ = 0;
  Bracket radius_;
  std::vector<BracketedArm> contenders_;
};

}  // namespace

std::unique_ptr<LazyEllipsoid> LazyEllipsoid::create(const Likelihood& likelihood,
                                                     const Space& space) {
  if (space.is_disc()) return std::make_unique<BracketedEllipsoid<2>>(likelihood, space);
  return std::make_unique<BracketedEllipsoid<kAnyDim>>(likelihood, space);
}

}  // namespace anyglm
