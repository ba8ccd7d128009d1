#include "anyglm/lazy/prober.hpp"

#include <utility>

namespace anyglm {

template <int D>
Prober<D>::Prober(const Space& space, const Likelihood& likelihood, const OuterEllipsoid<D>& outer)
    : space_(space),
      likelihood_(likelihood),
      outer_(outer),
      system_(space.dim()),
      ball_(space.dim()),
      step_(space.dim()),
      work_(space.dim()) {}

template <int D>
void Prober<D>::touch(const Expansion<D>& point, const Sublevel<D>& set) {
  plane_.gradient.noalias() = outer_.basis().transpose() * point.gradient;
  plane_.steepness = point.gradient.norm();
  const double tilt_error = point.gradient_error * likelihood_.column_scales().sum() +
                            margin::kRotation * plane_.steepness;
  plane_.height = set.level.upper - point.loss_bracket().lower + point.gradient.dot(point.theta) +
                  2 * space_.radius() * tilt_error + margin::kLostProduct;
}

// For any lam >= 0, h(x) <= lam height + S ||x - lam gradient||. This takes the best lam.
template <int D>
double Prober<D>::ceiling(const Vec<D>& rotated_x) const {
  const double radius = space_.radius(), squared_length = rotated_x.squaredNorm();
  const double along = rotated_x.dot(plane_.gradient) / plane_.steepness,
               offset = plane_.height / plane_.steepness;
  const double across = std::sqrt(std::max(0.0, squared_length - square(along)));
  const double lam =
      (along - across * offset / std::sqrt(square(radius) - square(offset))) / plane_.steepness;
  if (!(lam > 0 && plane_.steepness > margin::kShortest)) return kInfinity;
  const double rest = (rotated_x - lam * plane_.gradient).norm();
  return lam * plane_.height + radius * (rest + margin::kRotation * std::sqrt(squared_length));
}

template <int D>
bool Prober<D>::solve(Probe<D>& probe, const Vec<D>& from, const Vec<D>& rotated_gradient,
                      double slack, double stiffness) {
  system_.reset(outer_.curvatures(), stiffness);
  step_.weight = 1;
  step_.tau = probe.tau;
  const double accuracy =
      probe.count ? tuning::probe::kLaterAccuracy : tuning::probe::kFirstAccuracy;
  if (!ball_.maximize(system_, {from, rotated_gradient, space_.radius(), accuracy}, probe.rotated_x,
                      slack, step_) ||
      !step_.step.allFinite()) {
    return false;
  }
  probe.tau = step_.weight * step_.tau;
  probe.rotated_theta = from + step_.step;
  space_.pull_inside(probe.rotated_theta);
  probe.estimate = probe.rotated_x.dot(probe.rotated_theta);
  probe.point.forget_rows();
  probe.point.theta.noalias() = outer_.basis() * probe.rotated_theta;
  space_.pull_inside(probe.point.theta);
  return true;
}

template <int D>
bool Prober<D>::aim(Probe<D>& probe, const Sublevel<D>& set) {
  probe.count = 0;
  probe.tau = last_tau_;
  // A first probe is only a guess, so errors well below the guess's own cost nothing.
  const double depth = set.level.lower - outer_.anchor().loss;
  const bool rough =
      likelihood_.rough_error(2 * space_.radius()) < tuning::probe::kRoughShare * depth;
  probe.point.order = rough ? Order::kRoughGradient : Order::kGradient;
  if (!solve(probe, outer_.rotated_anchor(), outer_.rotated_gradient(), depth, stiffness_)) {
    return false;
  }
  last_tau_ = probe.tau;
  return true;
}

template <int D>
bool Prober<D>::absorb(Probe<D>& probe, const Sublevel<D>& set, double enough, Bracket& value) {
  const Expansion<D>&point = probe.point, &anchor = outer_.anchor();
  if (!point.finite()) return false;
  const bool rough = std::exchange(probe.point.order, Order::kGradient) == Order::kRoughGradient;
  const double loss = point.loss_bracket().upper + (rough ? likelihood_.rough_error(0) : 0);
  const double share = set.safe_share(loss);
  if (share >= 0) value.raise(set.reach(probe.x, point.theta, share));
  touch(point, set);
  if (rough) plane_.height += likelihood_.rough_error(2 * space_.radius());
  value.cap(ceiling(probe.rotated_x));

  work_ = probe.rotated_theta - outer_.rotated_anchor();
  const double predicted = work_.cwiseAbs2().dot(outer_.curvatures());
  const double start_slope = outer_.rotated_gradient().dot(work_);
  const double rise = 2 * (point.loss - anchor.loss - start_slope) / predicted;
  const double bend = (plane_.gradient.dot(work_) - start_slope) / predicted;
  namespace guess = tuning::probe;
  if (!(bend > guess::kLeastStiffness && rise > guess::kLeastStiffness &&
        bend < guess::kMostStiffness))
    return false;
  if (probe.count++ == 0) stiffness_ += guess::kStiffnessRate * (rise - stiffness_);
  if (value.upper < enough) return false;

  // Aiming a little inside makes the next point likely to be feasible.
  const double slack = set.level.lower - point.loss;
  work_ = probe.rotated_theta;
  if (!solve(probe, work_, plane_.gradient, slack - guess::kAimInside * std::abs(slack), bend))
    return false;

  // With the model's own multipliers, x = lam gradient + outward theta + a small rest, and each
  // part has its own bound: the plane, the ball and the outer ellipsoid.
  const double lam = step_.weight / step_.pull, outward = step_.tau / step_.pull;
  work_ = probe.rotated_x - lam * plane_.gradient - outward * probe.rotated_theta;
  value.cap(lam * plane_.height + outer_.support(work_) +
            space_.radius() * (outward * probe.rotated_theta.norm() * (1 + margin::kRotation) +
                               margin::kRotation * probe.x.norm()));
  return true;
}

template class Prober<2>;
template class Prober<kAnyDim>;

}  // namespace anyglm
