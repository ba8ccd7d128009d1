#include "anyglm/sets/sublevel_set.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/solve/membership.hpp"
#include "anyglm/solve/slack_mle.hpp"
#include "anyglm/subproblem/geometry.hpp"

namespace anyglm {
namespace {

// At most the least loss over the part of the space with normal.theta <= offset.
double least_loss_below(const Likelihood& likelihood, const Space& space, const Vector& normal,
                        double offset, bool slack_ball) {
  const Vector deepest = support_point(space, -normal);
  const double low = normal.dot(deepest), high = normal.dot(space.interior());
  const double sliver = 1e-9 * space.radius() * normal.norm();
  if (offset < low - sliver) return kInfinity;
  offset = std::max(offset, low + sliver);  // a larger null is the safe side
  const double share = high > low ? std::min(1.0, (offset - low) / (2 * (high - low))) : 1;
  const Space null =
      space.with_faces(RowsView(normal.data(), 1, normal.size()), VectorView(&offset, 1),
                       deepest + share * (space.interior() - deepest));
  try {
    return fit_mle(likelihood, null, slack_ball).least_loss.lower;
  } catch (const std::overflow_error&) {
    return -kInfinity;
  }
}

}  // namespace

SublevelSet::SublevelSet(SetSettings settings)
    : ConfidenceSet(std::move(settings)), watched_(dim(), Order::kValue) {
  watched_in_space_ = space().contains(view(watched_.theta));
}

Fit SublevelSet::solve_fit() { return fit_mle(likelihood(), space(), slack_ball_); }

LazySublevel& SublevelSet::lazy() {
  if (!lazy_) lazy_ = LazySublevel::create(likelihood_, space());
  return *lazy_;
}

double SublevelSet::squared_radius() {
  const Level bound = level();
  return bound.above_least_loss ? bound.value : bound.value - fit().point.loss;
}

bool SublevelSet::is_empty() {
  const Level bound = level();
  if (bound.above_least_loss) return false;
  // At large d, setting up the lazy solver costs more than the fit that an interval needs anyway.
  constexpr Index kMostDimForSetUp = 200;
  if (lazy_ || dim() <= kMostDimForSetUp) {
    if (const auto known = lazy().has_point(bound)) return !*known;
  }
  return fit().least_loss.lower > bound.value;
}

void SublevelSet::contains(const RowsView& thetas, bool* inside) {
  const double bound = level().given(fit().least_loss).upper;
  test_membership(likelihood_, space(), fit(), bound, thetas, inside);
}

bool SublevelSet::covers(const VectorView& theta) {
  const Level bound = level();
  if (watched_.theta != theta) {
    watched_.move_to(theta);
    watched_in_space_ = space().contains(theta);
  }
  if (!watched_in_space_) return false;
  likelihood_.catch_up(watched_);
  if (const auto known = lazy().admits(watched_.loss_bracket(), bound)) return *known;
  return contains_one(theta);
}

Level SublevelSet::level_with_a_point() {
  const Level bound = level();
  if (!bound.above_least_loss && fit().least_loss.lower > bound.value) throw EmptySetError();
  return bound;
}

Maximum SublevelSet::maximize(const VectorView& x) { return maximize_at(x, level_with_a_point()); }

void SublevelSet::upper_ends(const RowsView& xs, double* out) {
  if (xs.rows() == 0) return;
  const Level bound = level_with_a_point();
  bound_over_sublevel(likelihood_, space(), fit(), bound, xs, tolerance(), out);
}

void SublevelSet::shortlist(const RowsView& arms, Shortlist& out) {
  const Level bound = level();
  lazy().shortlist(arms, bound, tolerance(), out);
}

double SublevelSet::p_value(const VectorView& x, double value, Alternative alternative) {
  const double estimate = x.dot(fit().point.theta);
  // L is convex, so its least value on a plane is that over the side away from the MLE.
  const bool greater = alternative == Alternative::kGreater ||
                       (alternative == Alternative::kTwoSided && estimate > value);
  const double sign = greater ? 1 : -1;
  double least = fit().least_loss.lower;
  if (sign * (estimate - value) > 0) {
    const double length = x.stableNorm();
    least = length == 0 ? kInfinity
                        : std::max(least, least_loss_below(likelihood_, space(), sign / length * x,
                                                           sign / length * value, slack_ball_));
  }
  return p_value_at(least);
}

double SublevelSet::p_value_at(double least_loss) {
  const double bound = level().given(fit().least_loss).upper;
  return std::min(1.0, std::exp(bound - least_loss + std::log(delta())));
}

}  // namespace anyglm
