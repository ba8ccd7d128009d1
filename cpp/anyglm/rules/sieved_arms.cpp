// The favourite and the guard on a ball or a box of arms.
#include "anyglm/common/interrupt.hpp"
#include "anyglm/rules/sieved.hpp"
#include "anyglm/subproblem/geometry.hpp"

namespace anyglm {
namespace {

constexpr int kMostClimbs = 40, kPowerSteps = 8;
// Of the leader's length: how far a climb starts from it.
constexpr double kFirstSidestep = 0.5;

// Roughly the direction across `leader` in which the fit is least sure.
Vector widest_across(Approximation& fit, const Vector& leader) {
  const Vector along = leader.normalized();
  Vector direction = Vector::LinSpaced(leader.size(), 1, 2), image;
  for (int steps = 0; steps < kPowerSteps; ++steps) {
    fit.multiply(view(direction), image);
    direction = (image - image.dot(along) * along).normalized();
  }
  return direction;
}

// The leader, and the corners next to it or two points of the sphere beside it.
std::vector<Vector> starts_of_climbs(Approximation& fit, const Space& arms, const Vector& leader) {
  std::vector<Vector> starts = {leader};
  if (arms.is_ball()) {
    const Vector sidestep = kFirstSidestep * arms.radius() * widest_across(fit, leader);
    for (double side : {1, -1}) starts.push_back(support_point(arms, leader + side * sidestep));
    return starts;
  }
  for (Index j = 0; j < leader.size(); ++j) {
    Vector outwards = leader - arms.interior();
    outwards[j] = -outwards[j];
    starts.push_back(support_point(arms, outwards));
  }
  return starts;
}

// The index is nearly convex in the arm, so the best arm for its tangent is a better one.
Vector favourite_of(const Favourite& favourite, const Offer::Part& part, const Space& arms,
                    const Vector& leader, double tolerance) {
  Approximation& fit = part.fit();
  const double leader_variance = fit.variance(view(leader));
  const auto index = [&](double z, double q) {
    return favourite.index(part, view(leader), z, q, leader_variance);
  };
  Vector best = leader, image;
  double highest = index(leader.dot(fit.mean()), leader_variance);
  for (Vector& arm : starts_of_climbs(fit, arms, leader)) {
    poll_interrupt(10 * arm.size() * arm.size());
    double last = -kInfinity;
    for (int steps = 0; steps < kMostClimbs; ++steps) {
      const double z = arm.dot(fit.mean()), q = fit.variance(view(arm)), value = index(z, q);
      if (value > highest + tolerance / 2) highest = value, best = arm;
      if (!(value > last + tolerance && q > 0)) break;
      last = value;
      const double slope_in_q = (index(z, 1.001 * q) - value) / (0.001 * q);
      fit.multiply(view(arm), image);
      arm = support_point(arms, fit.mean() + 2 * slope_in_q * image);
    }
  }
  return best;
}

}  // namespace

// The maxima over all arms are bounded from above, so the guard may drop a favourite that it could
// have kept. Any point of the set bounds max l by its own best arm.
Vector Sieved::select_from(Offer& offer, const Space& arms) {
  if (plays_optimist(offer)) return optimist_.select_from(offer, arms);
  const Offer::Part& part = offer.part(0);
  SetBeliefs& known = *part.known;
  favourite_.start(offer), guard_.start(offer);
  const Vector leader = support_point(arms, part.fit().mean());
  const Vector arm = favourite_of(favourite_, part, arms, leader, offer.tolerance());

  const double reach = arms.radius() * known.set().space().radius() * (1 + margin::kAnyDot);
  const auto error = [&](const Vector& point) {
    return margin::kAnyDot * arms.radius() * point.norm();
  };
  const auto low_by = [&](const Vector& point) {
    return arms.enclose(view(point)).upper + error(point);
  };
  if (InnerPoints* points = known.inner_points()) {
    const double low = low_by(points->toward(view(leader), -1, false));
    const Vector& point = points->toward(view(arm), 1, false);
    if (guard_.passes(arm.dot(point) - error(point), reach, low)) return arm;
  }
  const Vector away = -leader;
  const double own = known.score(view(arm)), low = low_by(known.optimum(view(away)).theta);
  if (guard_.passes(own, reach, low)) return arm;
  const BestArm highest = Optimism::best_arm(offer, arms);
  const bool is_kept = guard_.passes(own, highest.score + highest.gap, low);
  return is_kept || own >= highest.score ? arm : highest.arm;
}

}  // namespace anyglm
