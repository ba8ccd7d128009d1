#include "anyglm/solve/local_model.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/likelihood/concordance.hpp"

namespace anyglm {
namespace {

// The sums are exact for predictors that rounding has shifted. A step D turns that into an error in
// the loss of at most this times sqrt(D'HD), by Cauchy and Schwarz. It matters at an exact fit,
// where the residuals behind `loss_error` vanish.
template <int D>
double predictor_drift(const Expansion<D>& at) {
  return margin::dot(at.theta.size()) * at.hessian.diagonal().cwiseSqrt().dot(at.theta.cwiseAbs());
}

}  // namespace

template <int D>
LocalModel<D>::LocalModel(const Space& space, const Likelihood* likelihood, Effort effort)
    : space_(space),
      likelihood_(likelihood),
      effort_(effort),
      system_(space.dim()),
      ball_(space.dim()),
      scratch_(space.dim()),
      work_(space.dim()),
      image_(space.dim()) {}

template <int D>
void LocalModel<D>::attach(const Expansion<D>& point) {
  at_ = &point;
  system_.reset(point.hessian, point.gradient, space_.radius());
  if constexpr (D == kAnyDim) poll_interrupt(point.hessian.size() * (8 + space_.dim()));
}

template <int D>
FaceModel LocalModel<D>::face_model() {
  if constexpr (D == kAnyDim) {
    damped_ = at_->hessian;
    damped_.diagonal() += system_.damping();
    return {space_, at_->theta, at_->gradient, damped_};
  } else {
    throw std::logic_error("spaces with faces use the solvers for any dimension");
  }
}

template <int D>
void LocalModel<D>::minimize(ModelStep<D>& out) {
  if constexpr (D == kAnyDim) {
    if (space_.has_faces()) return minimize_on_faces(face_model(), out);
  }
  ball_.minimize(system_, {at_->theta, at_->gradient, space_.radius(), effort_.accuracy}, out);
}

template <int D>
bool LocalModel<D>::maximize(const Vec<D>& x, double level, ModelStep<D>& out) {
  const double slack = level - at_->loss;
  if constexpr (D == kAnyDim) {
    if (space_.has_faces()) return maximize_on_faces(face_model(), x, slack, out);
  }
  return ball_.maximize(system_, {at_->theta, at_->gradient, space_.radius(), effort_.accuracy}, x,
                        slack, out) &&
         out.step.allFinite();
}

template <int D>
double LocalModel<D>::rho(const Vec<D>& step) const {
  const double change = likelihood_ ? likelihood_->largest_change(step) : 0;
  return change == 0 ? 0 : likelihood_->concordance() * change;
}

template <int D>
Bracket LocalModel<D>::loss_at(const Vec<D>& theta) {
  const Expansion<D>& at = *at_;
  work_ = theta - at.theta;
  const double tangent = at.loss + at.gradient.dot(work_), r = rho(work_);
  double error =
      at.loss_error + margin::dot(theta.size()) *
                          (std::abs(at.loss) + at.gradient.cwiseAbs().dot(work_.cwiseAbs()));
  if (likelihood_) error += at.gradient_error * likelihood_->column_scales().dot(work_.cwiseAbs());
  if (!std::isfinite(r)) return {tangent - error, kInfinity};
  const double curvature = system_.curvature(work_);
  const double blur = (at.hessian_error + 2 * double(theta.size()) * margin::dot(theta.size())) *
                      at.hessian.diagonal().dot(work_.cwiseAbs2());
  const double most = curvature + blur + margin::kLostCurvature;
  const double drift = likelihood_ ? predictor_drift(at) * std::sqrt(std::abs(most)) : 0;
  const double lower =
      tangent - error - drift + remainder_factor(-r) * std::max(0.0, curvature - blur);
  if (r > margin::kLargestExponent) return {lower, kInfinity};
  return {lower, tangent + error + drift + remainder_factor(r) * (most + r * drift)};
}

// Adds A' nu to `force` and returns nu.(b - A theta), rounded up.
template <int D>
double LocalModel<D>::add_faces(const ModelStep<D>& step, const Vec<D>& theta,
                                Vec<D>& force) const {
  double room = 0;
  for (Index k = 0; k < Index(step.faces.size()); ++k) {
    const auto normal = space_.normals().row(step.faces[k]).transpose();
    force += step.nu[k] * normal;
    room +=
        step.nu[k] * (space_.offsets()[step.faces[k]] - normal.dot(theta) + space_.face_error());
  }
  return room;
}

// The factored matrix exceeds B by a diagonal E at most: its damping and the rounding of H and of
// the factors. So B >= (1 - trace(E factored^-1)) factored.
template <int D>
typename LocalModel<D>::InverseBounds LocalModel<D>::inverse_bounds(double tau) {
  system_.shift(tau);
  const Vec<D>& inverse = system_.inverse_diagonal();
  const double noise = at_->hessian_error + double(inverse.size()) * margin::dot(inverse.size());
  const double leak = inverse.dot(system_.damping() + noise * at_->hessian.diagonal());
  InverseBounds bounds;
  if (!(leak >= 0 && leak < tuning::model::kMostLeak)) return bounds;
  bounds.inflation = (1 + margin::kAnyDot) / (1 - leak);
  bounds.trace = bounds.inflation * inverse.sum();
  if (!likelihood_) return bounds;
  bounds.column_norm =
      std::sqrt(bounds.inflation) * likelihood_->column_scales().dot(inverse.cwiseSqrt());
  bounds.row_norm =
      std::min(bounds.column_norm, likelihood_->largest_norm() * std::sqrt(bounds.trace));
  return bounds;
}

// Convexity alone: the tangent plane's least value in the ball. The gradient and x, which may have
// been turned and scaled, are rounded entry by entry. Only what is left after they cancel goes into
// long sums.
template <int D>
typename LocalModel<D>::Drop LocalModel<D>::tangent_drop(const ModelStep<D>& step, const Vec<D>* x,
                                                         const Vec<D>& force,
                                                         double before_faces) const {
  const Expansion<D>& at = *at_;
  const double radius = space_.radius();
  const double cancelling = step.weight * at.gradient.norm() + (x ? step.pull * x->norm() : 0);
  const double length = step.faces.empty() ? before_faces : force.norm();
  double error = 2 * radius *
                 (2 * kEpsilon * cancelling + margin::dot(force.size()) * (before_faces + length));
  if (likelihood_ && step.weight > 0) {
    const Vector& scales = likelihood_->column_scales();
    error += at.gradient_error * (scales.dot(at.theta.cwiseAbs()) + radius * scales.norm());
  }
  return {force.dot(at.theta) + radius * length + error, error};
}

// For any step y with rho < 1, L lies above the plane L(theta0) + (grad + H y).D - psi(rho) y'Hy.
// `error` is the tangent's.
template <int D>
typename LocalModel<D>::Drop LocalModel<D>::conjugate_drop(const Vec<D>& step, double rho,
                                                           const Vec<D>& force, double error) {
  const Expansion<D>& at = *at_;
  const Index dim = step.size();
  const double radius = space_.radius();
  work_.noalias() = at.hessian.lazyProduct(step);
  const double curvature = work_.dot(step);
  work_ += force;
  image_ = at.hessian.diagonal().cwiseSqrt();
  const double spread = image_.dot(step.cwiseAbs());
  error += (at.hessian_error / double(dim) + 2 * margin::dot(dim)) * spread *
           (spread + 2 * radius * image_.norm());
  return {descent_factor(rho) * curvature + work_.dot(at.theta) +
              radius * work_.norm() * (1 + 2 * margin::dot(dim)) + error,
          error};
}

// With tau (||theta||^2 - S^2) / 2 added: psi(eta) dec^2, plus the room left in the ball.
template <int D>
double LocalModel<D>::curved_drop(const Vec<D>& force, double tau) {
  const InverseBounds bounds = inverse_bounds(tau);
  if (bounds.inflation == kInfinity) return kInfinity;
  const Vec<D>& theta = at_->theta;
  work_ = force + tau * theta;
  system_.solve(work_, image_);
  const double decrement =
      std::sqrt(bounds.inflation * std::abs(work_.dot(image_))) +
      at_->gradient_error * bounds.column_norm + (likelihood_ ? predictor_drift(*at_) : 0) +
      4 * kEpsilon *
          (at_->gradient.cwiseAbs() + force.cwiseAbs() + tau * theta.cwiseAbs())
              .dot(system_.inverse_diagonal().cwiseSqrt()) *
          std::sqrt(bounds.inflation);
  const double eta =
      bounds.row_norm > 0 ? likelihood_->concordance() * decrement * bounds.row_norm : 0;
  if (!(eta < 1)) return kInfinity;
  const double squared_radius = square(space_.radius());
  const double room = squared_radius * (1 + margin::dot(theta.size())) - theta.squaredNorm();
  return descent_factor(eta) * square(decrement) + tau * room / 2;
}

// At most the least value over the space of weight L(theta) - pull x.(theta - theta0).
template <int D>
double LocalModel<D>::lagrangian_floor(const ModelStep<D>& step, const Vec<D>* x) {
  const Expansion<D>& at = *at_;
  Vec<D>& force = scratch_;
  force = step.weight * at.gradient;
  if (x) force -= step.pull * *x;
  const double before_faces = force.norm();
  const double base = step.weight * (at.loss - at.loss_error - kEpsilon * std::abs(at.loss) -
                                     margin::kLostProduct) -
                      add_faces(step, at.theta, force);

  const Drop tangent = tangent_drop(step, x, force, before_faces);
  double drop = tangent.value;
  if (step.weight == 0 || (likelihood_ && !likelihood_->family().self_concordance())) {
    return base - drop;
  }

  namespace guess = tuning::model;
  if (const double r = rho(step.step); r < 1 && !effort_.hessian_is_bound) {
    const Drop bent = conjugate_drop(step.step, r, force, tangent.error);
    if (bent.value < drop) drop = bent.value;
    if (!effort_.tries_every_bound && bent.error < guess::kSmallError) return base - drop;
  }

  double curved = curved_drop(force, step.tau);
  // If H is singular or nearly so, a little more tau buys the curvature that is missing.
  if (curved == kInfinity && effort_.tries_every_bound) {
    for (double share = guess::kFirstShare;
         share < std::min({curved, drop, guess::kLargestDrop}) / guess::kShareOfDrop;
         share *= guess::kShareGrowth) {
      curved = std::min(curved, curved_drop(force, step.tau + share / square(space_.radius())));
    }
  }
  return base - (curved < drop ? curved : drop);
}

template <int D>
double LocalModel<D>::support_ceiling(const Vec<D>& x, double level, const ModelStep<D>& step) {
  if (!(step.pull > 0)) return kInfinity;
  const double rise = (step.weight * level - lagrangian_floor(step, &x)) / step.pull;
  const double size = x.cwiseAbs().dot(at_->theta.cwiseAbs()) + std::abs(rise);
  return x.dot(at_->theta) + rise + margin::dot(x.size()) * size;
}

// With e the distance in the norm of H, optimality of the MLE gives
//   e^-rho e^2 / (1 + R max ||x_s||_(H^-1) e) <= (error of the stationarity equation) e +
//   slackness.
template <int D>
typename LocalModel<D>::Distance LocalModel<D>::distance_to_mle(const ModelStep<D>& step,
                                                                const Vec<D>& theta) {
  const InverseBounds bounds = inverse_bounds(0);
  work_ = theta - at_->theta;
  const double r = rho(work_);
  const bool underflowing = at_->magnitude < margin::kLostLoss && likelihood_->concordance() > 0;
  if (bounds.inflation == kInfinity || !(r < 1) || underflowing) return {};
  Vec<D>& force = scratch_;
  force = at_->gradient + step.tau * theta;
  force.noalias() += at_->hessian * work_;
  const double squared_radius = square(space_.solver_radius()) * (1 + margin::dot(theta.size()));
  const double slackness = std::exp(r) * (add_faces(step, theta, force) +
                                          step.tau * (squared_radius - theta.squaredNorm()) / 2);
  system_.solve(force, image_);
  const double length = std::sqrt(bounds.inflation * std::abs(system_.curvature(work_)));
  const double residual =
      std::exp(r) * ((r * remainder_factor(r) + 2 * (bounds.inflation - 1)) * length +
                     std::sqrt(bounds.inflation * std::abs(force.dot(image_))) +
                     2 * at_->gradient_error * bounds.column_norm);
  const double bend = likelihood_->concordance() * bounds.row_norm;
  const double distance =
      tuning::model::kDistanceGuess * (residual + std::sqrt(std::abs(slackness))) +
      margin::kLostLength;
  if (!(square(distance) > (residual * distance + slackness) * (1 + bend * distance))) return {};
  return {distance, r + bend * distance + 2 * (bounds.inflation - 1), bounds.trace};
}

template class LocalModel<2>;
template class LocalModel<kAnyDim>;

}  // namespace anyglm
