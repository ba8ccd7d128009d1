#include "anyglm/lazy/prober.hpp"

namespace anyglm {

template <int D>
Prober<D>::Prober(const Space& space, const Likelihood& likelihood, OuterEllipsoid<D>& outer)
    : space_(space),
      likelihood_(likelihood),
      outer_(outer),
      model_(outer),
      memory_(likelihood, outer, space.radius()) {
  if constexpr (D == kAnyDim) {
    if (space.has_faces()) faces_.emplace(space, outer);
  }
}

// Leaves the model's maximiser in `work_`.
template <int D>
bool Prober<D>::maximize(const EllipsoidInBall<D>& model, Probe<D>& probe) {
  namespace guess = tuning::probe;
  const Vec<D>& x = probe.rotated_x;
  if constexpr (D == kAnyDim) {
    if (faces_) {
      if (!faces_->maximize(x, model, nullptr, -kInfinity)) return false;
      work_ = faces_->maximiser();
      return true;
    }
  }
  work_ = space_.radius() / x.norm() * x;
  if ((work_ - centre_).cwiseAbs2().dot(curvatures_) <= model.squared_size) return true;
  const bool first = probe.readings == 0;
  const auto found =
      model.maximize(x, first ? last_tau_ : probe.tau,
                     first ? guess::kFirstAccuracy : guess::kLaterAccuracy, -kInfinity);
  model.maximiser(x, found, work_);
  probe.tau = found.tau;
  if (first) last_tau_ = found.tau;
  return true;
}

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
  if (!maximize(model, probe)) return false;
  const double length = work_.norm();
  if (!std::isfinite(length)) return false;
  probe.rotated_theta = std::min(1.0, space_.radius() / length) * work_;
  probe.basis = outer_.bases();
  probe.point.forget_rows();
  probe.estimate = probe.rotated_x.dot(probe.rotated_theta);
  outer_.rotate_back(probe.rotated_theta, probe.point.theta);
  space_.pull_inside(probe.point.theta);
  return probe.aimed = true;
}

template <int D>
void Prober<D>::recall(Probe<D>& probe) const {
  if (probe.basis != outer_.bases()) outer_.rotate(probe.point.theta, probe.rotated_theta);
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
  out.loss = point.loss;
  out.slope = point.gradient;
  out.slope_is_gradient = true;
  out.ceiling = point.loss + point.loss_error;
  out.floor = point.loss - point.loss_error;
  out.slope_error = point.gradient_error * likelihood_.column_scales().sum();
  if (point.order == Order::kRoughGradient) {
    // The error is linear in the distance.
    const double size = point.theta.norm(), here = likelihood_.rough_error(point, size, 0);
    const double far = 2 * space_.radius();
    out.ceiling += here, out.floor -= here;
    out.slope_error += likelihood_.rough_error(point, size, far) / far;
  }
  return std::isfinite(out.floor + out.slope_error);
}

template <int D>
double Prober<D>::outer_bound(const Vec<D>& rotated_x, double enough) {
  if constexpr (D == kAnyDim) {
    if (faces_) {
      faces_->maximize(rotated_x, outer_.in_space().in_ball(), nullptr, enough);
      const double of_faces = faces_->take_out_faces(rotated_x, work_);
      return of_faces + std::min(space_.radius() * work_.norm() * (1 + margin::kRotation) +
                                     margin::kLostLength,
                                 outer_.support_in_ball(work_, enough - of_faces));
    }
  }
  return outer_.support_in_ball(rotated_x, enough);
}

template <int D>
void Prober<D>::bound(const Probe<D>& probe, const Reading& reading, const Sublevel<D>& set,
                      double enough, Bracket& value) {
  const Vec<D>& theta = probe.point.theta;
  const double radius = space_.radius();
  const double constant = reading.floor - reading.slope.dot(theta) -
                          2 * radius * margin::kRotation * reading.slope.norm() -
                          margin::kLostProduct;
  const double height = set.level.upper - constant + reading.slope_error * distance(probe) +
                        kEpsilon * std::abs(constant);
  outer_.rotate(reading.slope, slope_);
  memory_.keep(probe.arm, constant - 2 * radius * reading.slope_error, slope_, probe.rotated_theta);
  value.cap(cut_by({slope_, height}, probe.rotated_x, probe.rotated_theta, enough));
  if (value.upper < enough) return;
  const double share = set.safe_share(reading.ceiling);
  if (share >= 0) value.raise(set.reach(probe.x, theta, share));
}

template <int D>
double Prober<D>::remembered_bound(Index arm, const Vec<D>& rotated_x, double level,
                                   double enough) {
  const double constant = memory_.recall(arm, slope_, centre_);
  const double error =
      2 * space_.radius() * margin::kRotation * slope_.norm() + kEpsilon * std::abs(constant);
  return cut_by({slope_, level - constant + error}, rotated_x, centre_, enough);
}

// `point` is near the maximiser.
template <int D>
double Prober<D>::cut_by(const CuttingPlane<D>& plane, const Vec<D>& rotated_x, const Vec<D>& point,
                         double enough) {
  const double radius = space_.radius();
  Bracket value;
  if (!outer_.inside_ball()) value.cap(plane.support_in_ball(rotated_x, radius));
  if (value.upper < enough) return value.upper;
  if constexpr (D == kAnyDim) {
    if (faces_) {
      faces_->maximize(rotated_x, outer_.in_space().in_ball(), &plane, enough);
      const double of_faces = faces_->take_out_faces(rotated_x, work_);
      value.cap(of_faces + outer_.in_space().support(work_) +
                margin::kRotation * outer_.in_space().size() * work_.norm());
      value.cap(of_faces +
                plane.support_in_ellipsoid(work_, faces_->maximiser(), outer_.in_space()));
      return value.upper;
    }
  }
  value.cap(plane.support_in_ellipsoid(rotated_x, point, outer_.in_space()));
  return value.upper;
}

template <int D>
bool Prober<D>::learn(Probe<D>& probe, const Reading& reading, const Sublevel<D>& set) {
  const Vec<D>&theta = probe.point.theta, &gradient = slope_;
  if (!reading.slope_is_gradient) outer_.rotate(reading.gradient, slope_);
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
  probe.doubt = reading.ceiling - reading.floor + reading.slope_error * distance(probe);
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
