#include "anyglm/lazy/prober.hpp"

#include "anyglm/lazy/cutting_plane.hpp"
#include "anyglm/lazy/ellipsoid_in_ball.hpp"

namespace anyglm {

template <int D>
Prober<D>::Prober(const Space& space, const Likelihood& likelihood, const OuterEllipsoid<D>& outer)
    : space_(space), likelihood_(likelihood), outer_(outer), model_(outer) {}

template <int D>
bool Prober<D>::aim(Probe<D>& probe, const Sublevel<D>& set) {
  namespace guess = tuning::probe;
  if (probe.aimed) return true;
  const bool first = probe.readings == 0;
  const Vec<D>& from = first ? outer_.rotated_anchor() : probe.rotated_theta;
  model_.follow();
  if (first) probe.rotated_gradient = model_.gradient();
  const Vec<D>& gradient = probe.rotated_gradient;
  double slack = set.level.lower - (first ? model_.loss() : probe.loss);
  // Aiming a little inside makes the next point likely to be feasible.
  if (!first) slack -= guess::kAimInside * std::abs(slack);

  curvatures_ = (first ? model_.ratios() : probe.ratios).cwiseProduct(outer_.curvatures());
  work_ = gradient.cwiseQuotient(curvatures_);
  centre_ = from - work_;
  const EllipsoidInBall<D> model = {curvatures_, centre_, 2 * slack + gradient.dot(work_),
                                    space_.radius()};
  const Vec<D>& x = probe.rotated_x;
  work_ = space_.radius() / x.norm() * x;
  if ((work_ - centre_).cwiseAbs2().dot(curvatures_) > model.squared_size) {
    const auto found =
        model.maximize(x, first ? last_tau_ : probe.tau,
                       first ? guess::kFirstAccuracy : guess::kLaterAccuracy, -kInfinity);
    model.maximiser(x, found, work_);
    probe.tau = found.tau;
    if (first) last_tau_ = found.tau;
  }
  if (!std::isfinite(work_.squaredNorm())) return false;
  probe.rotated_theta = work_;
  probe.basis = outer_.bases();
  probe.point.forget_rows();
  space_.pull_inside(probe.rotated_theta);
  probe.estimate = probe.rotated_x.dot(probe.rotated_theta);
  probe.point.theta.noalias() = outer_.basis() * probe.rotated_theta;
  space_.pull_inside(probe.point.theta);
  return probe.aimed = true;
}

template <int D>
void Prober<D>::recall(Probe<D>& probe) const {
  if (probe.basis != outer_.bases())
    probe.rotated_theta.noalias() = outer_.basis().transpose() * probe.point.theta;
  probe.basis = outer_.bases();
  probe.aimed = true;
}

template <int D>
double Prober<D>::distance(const Probe<D>& probe) const {
  const double from_anchor = (probe.point.theta - outer_.anchor().theta).norm();
  return std::min(2 * space_.radius(), (from_anchor + outer_.extent()) * (1 + margin::kRotation));
}

template <int D>
void Prober<D>::prepare_pass(Probe<D>& probe, double affordable) const {
  if (likelihood_.can_resume(probe.point)) return;
  const double error =
      likelihood_.rough_error(outer_.anchor(), probe.point.theta.norm(), distance(probe));
  const bool rough =
      error < affordable && likelihood_.rows_stored() >= tuning::probe::kRoughFromRows;
  if (rough) likelihood_.keep_rough_rows();
  probe.point.order = rough ? Order::kRoughGradient : Order::kGradient;
  probe.point.forget_rows();
}

template <int D>
bool Prober<D>::read_pass(const Probe<D>& probe, Reading& out) const {
  const Expansion<D>& point = probe.point;
  if (!point.finite()) return false;
  const double reach = distance(probe);
  out.loss = point.loss;
  out.slope = point.gradient;
  out.slope_is_gradient = true;
  out.ceiling = point.loss + point.loss_error;
  out.floor = point.loss - point.loss_error -
              point.gradient_error * likelihood_.column_scales().sum() * reach;
  if (point.order == Order::kRoughGradient) {
    const double size = point.theta.norm();
    out.ceiling += likelihood_.rough_error(point, size, 0);
    out.floor -= likelihood_.rough_error(point, size, reach);
  }
  return std::isfinite(out.floor);
}

template <int D>
bool Prober<D>::absorb(Probe<D>& probe, const Reading& reading, const Sublevel<D>& set,
                       double enough, Bracket& value) {
  const Vec<D>& theta = probe.point.theta;
  const double radius = space_.radius();
  const double height = set.level.upper - reading.floor + reading.slope.dot(theta) +
                        2 * radius * margin::kRotation * reading.slope.norm() +
                        margin::kLostProduct;
  if (!outer_.inside_ball()) {
    if constexpr (D == kAnyDim)
      value.cap(CuttingPlane<D>{reading.slope, height}.support_in_ball(probe.x, radius));
    if (value.upper < enough) return true;
  }
  const double share = set.safe_share(reading.ceiling);
  if (share >= 0) value.raise(set.reach(probe.x, theta, share));

  Vec<D>& gradient = slope_;
  gradient.noalias() = outer_.basis().transpose() * reading.slope;
  const CuttingPlane<D> plane = {gradient, height};
  value.cap(plane.support_in_ellipsoid(probe.rotated_x, probe.rotated_theta, outer_, radius));
  if (value.upper < enough) return true;

  if (!reading.slope_is_gradient)
    gradient.noalias() = outer_.basis().transpose() * reading.gradient;
  work_ = probe.rotated_theta - outer_.rotated_anchor();
  model_.follow();
  const double predicted = work_.cwiseAbs2().dot(model_.curvatures());
  const double slope = gradient.dot(work_);
  namespace guess = tuning::probe;
  const double stiffness = (slope - model_.gradient().dot(work_)) / predicted;
  if (probe.readings > 0) {
    follow_secant(probe);
  } else if (probe.ratios.size() == 0 || !probe.recalled) {
    probe.ratios =
        std::clamp(stiffness, guess::kLeastStiffness, guess::kMostStiffness) * model_.ratios();
  }
  probe.rotated_gradient = gradient;
  probe.read_at = probe.rotated_theta;
  probe.loss = reading.loss;
  probe.doubt = reading.ceiling - reading.floor;
  probe.aimed = false;

  // To first order, the point that lies on the boundary in the same direction.
  probe.sensitivity = std::abs(probe.rotated_x.dot(work_) / slope);
  probe.estimate = probe.x.dot(theta) + probe.sensitivity * (set.level.upper - reading.loss);
  const double depth = set.level.upper - set.inner_loss;
  const bool sound = slope > 0 && stiffness < guess::kMostStiffness;
  if (probe.readings++ == 0 && sound && depth > 0 && !probe.recalled)
    model_.learn(work_, reading.loss, gradient, depth);
  return sound;
}

// Each axis's curvature moves to that between the last two readings, as far as the step between
// them lay along it.
template <int D>
void Prober<D>::follow_secant(Probe<D>& probe) {
  namespace guess = tuning::probe;
  curvatures_ = probe.ratios.cwiseProduct(outer_.curvatures());
  centre_ = probe.rotated_theta - probe.read_at;
  const auto step = centre_.array(), k = curvatures_.array();
  const double rest = guess::kSecantDamping * (k * step.square()).sum();
  if (!(rest > 0) || probe.doubt > guess::kSecantDoubt * rest) return;
  const auto surprise = (slope_ - probe.rotated_gradient).array() - k * step;
  probe.ratios.array() *= (1 + surprise * step / (k * step.square() + rest))
                              .max(guess::kLeastChange)
                              .min(guess::kMostSecantChange);
}

template class Prober<2>;
template class Prober<kAnyDim>;

}  // namespace anyglm
