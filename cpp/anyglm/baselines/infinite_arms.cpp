#include "anyglm/baselines/infinite_arms.hpp"

#include "anyglm/baselines/metric.hpp"
#include "anyglm/lazy/race.hpp"
#include "anyglm/policies/arm_search.hpp"

namespace anyglm {
namespace {

// An ellipsoid's score, scaled to about 1 so that one tolerance suits them all.
class EllipsoidSupport final : public SupportFunction {
 public:
  explicit EllipsoidSupport(const Ellipsoid& set)
      : metric_(set.centre.size()), quadratic_(set.centre.size()) {
    metric_.reset(set.matrix);
    const double size =
        set.centre.norm() + set.radius * metric_.inverse_diagonal().cwiseSqrt().sum();
    const double scale = size > 0 ? 1 / size : 1;
    quadratic_.theta = scale * set.centre;
    quadratic_.hessian = set.matrix;
    radius_ = scale * set.radius;
  }

  Maximum maximize(const VectorView& x) override {
    const double spread = std::sqrt(metric_.leverage(x)),
                 value = x.dot(centre()) + radius_ * spread;
    const double step = spread > 0 ? radius_ / spread : 0;
    return {centre() + step * metric_.solve(x), {value, value}, true, false};
  }

  Index select(const RowsView& arms) override {
    Vector scores(arms.rows());
    for (Index i = 0; i < arms.rows(); ++i) {
      const VectorView x = row_of(arms, i);
      scores[i] = x.dot(centre()) + radius_ * std::sqrt(metric_.leverage(x));
    }
    return first_best(scores.data(), arms.rows(), 0);
  }

  double tolerance() const override { return 1e-7; }
  const Vector& centre() override { return quadratic_.theta; }
  const Space* space() const override { return nullptr; }
  bool is_point() const override { return radius_ == 0; }
  std::optional<Region> region() override {
    const double level = square(radius_) / 2;
    return Region{nullptr, quadratic_, {level, level}, kInfinity};
  }

 private:
  Metric metric_;
  Expansion<kAnyDim> quadratic_;
  double radius_;
};

}  // namespace

Vector best_arm_for(const Space& arms, const Vector& theta) {
  const Index dim = theta.size();
  if (arms.is_box()) {
    return (theta.array() < 0).select(-arms.offsets().tail(dim), arms.offsets().head(dim));
  }
  Vector arm = theta.isZero(0) ? Vector::Unit(dim, 0) : theta.stableNormalized();
  arm *= arms.radius();
  arms.pull_inside(arm);
  return arm;
}

Vector best_arm_for(const Space& arms, const Ellipsoid& set) {
  EllipsoidSupport score(set);
  return search_arms(score, arms, false).arm;
}

RowMatrix arms_between(const Vector& first, const Vector& last) {
  constexpr Index kSteps = 64;
  RowMatrix arms(kSteps + 1, first.size());
  for (Index i = 0; i < kSteps; ++i) arms.row(i) = first + double(i) / kSteps * (last - first);
  arms.row(kSteps) = last;
  return arms;
}

// A bonus on the mean: the best arm x is also the best for the score a x.centre + bonus, where
// a = mu'(x.centre). Bisection finds that slope, which is largest at 0 for these rivals' families.
// In a box the best arm can jump from one corner to another there, and then lies between them.
Vector EllipsoidalRival::select_from(const Space& arms) {
  const Ellipsoid set = ellipsoid();
  const std::optional<double> bonus = bonus_on_mean();
  if (!bonus) return best_arm_for(arms, set);
  const auto best_at = [&](double slope) {
    return best_arm_for(arms, {slope * set.centre, set.matrix, *bonus});
  };
  double low = 0, high = family_->slope(0);
  Vector greedier = best_at(high);
  if (family_->is_quadratic()) return greedier;
  Vector wider = best_at(1e-9 * high);  // at 0 an arm and its opposite would tie
  for (int step = 0; step < 16 && (wider - greedier).norm() > 1e-4 * arms.radius(); ++step) {
    const double slope = (low + high) / 2;
    const Vector arm = best_at(slope);
    const bool too_low = family_->slope(arm.dot(set.centre)) > slope;
    (too_low ? low : high) = slope;
    (too_low ? wider : greedier) = arm;
  }
  const RowMatrix candidates = arms_between(greedier, wider);
  return candidates.row(select(view(candidates)));
}

}  // namespace anyglm
