#include "anyglm/baselines/ridge_fit.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/likelihood/concordance.hpp"
#include "anyglm/solve/descent.hpp"
#include "anyglm/solve/mle.hpp"

namespace anyglm {
namespace {

class TiltedLoss final : public Objective<kAnyDim> {
 public:
  TiltedLoss(const Likelihood& likelihood, double ridge, const Vector* tilt)
      : penalized_(likelihood, ridge), tilt_(tilt) {}

  void evaluate(Expansion<kAnyDim>& point) const override {
    penalized_.evaluate(point);
    if (!tilt_) return;
    point.loss += tilt_->dot(point.theta);
    point.loss_error += 4 * kEpsilon * tilt_->cwiseAbs().dot(point.theta.cwiseAbs());
    point.gradient += *tilt_;
  }

 private:
  PenalizedLoss<kAnyDim> penalized_;
  const Vector* tilt_;
};

}  // namespace

Space whole_space(Index dim) { return Space::ball(dim, kMaxMagnitude); }

Expansion<kAnyDim> fit_ridge(const Likelihood& likelihood, const Space& domain, double ridge,
                             const Vector* tilt) {
  Expansion<kAnyDim> point(domain.dim());
  move_to_start(likelihood, domain, point);
  const TiltedLoss loss(likelihood, ridge, tilt);
  Descent<kAnyDim> descent(domain, likelihood);
  descent.run(loss, point, 0, 1000);
  // The loss no longer tells the last steps apart, but they still place the parameter.
  for (int steps = 0; steps < 3; ++steps) {
    descent.propose(point);
    const double change = likelihood.largest_change(descent.direction());
    if (change + descent.direction().norm() < 1e-11 || !descent.advance(loss, point)) break;
  }
  return point;
}

NewtonEstimate::NewtonEstimate(const Likelihood& likelihood, double ridge)
    : likelihood_(likelihood),
      ridge_(ridge),
      point_(likelihood.dim()),
      metric_(likelihood.dim()),
      gradient_(likelihood.dim()),
      estimate_(likelihood.dim()) {}

// Let t be the distance to the minimiser in the norm of P, dec the Newton decrement, and
// b = R max ||x_s||_(P^-1). Self-concordance gives (1 - e^(-b t)) / b <= dec, which bounds t and
// rho = b t. The mean Hessian on the way there differs from P by a share of rho phi(rho) at most.
bool NewtonEstimate::step(const Vector* tilt, double tilt_error) {
  if (!std::isfinite(likelihood_.concordance())) return false;
  if (rows_ != likelihood_.rows_seen()) {
    likelihood_.catch_up(point_);
    if (!point_.finite()) return false;
    metric_.reset(point_.hessian, ridge_);
    rows_ = likelihood_.rows_seen();
  }
  gradient_ = point_.gradient + ridge_ * point_.theta;
  if (tilt) gradient_ += *tilt;
  const Vector& newton = metric_.solve(view(gradient_));
  estimate_ = point_.theta - newton;
  if (!estimate_.allFinite()) return false;

  const Vector& inverse = metric_.inverse_diagonal();
  const double column_norm = likelihood_.column_scales().dot(inverse.cwiseSqrt());
  const double row_norm =
      likelihood_.largest_norm() * std::sqrt(std::min(inverse.sum(), 1 / ridge_));
  const double blur = (point_.hessian_error + 8 * kEpsilon * square(double(inverse.size()))) *
                      inverse.dot(metric_.matrix().diagonal());
  const double doubt = tilt_error + point_.gradient_error * column_norm;
  const double decrement = std::sqrt(std::abs(gradient_.dot(newton))) + doubt;
  const double eta = likelihood_.concordance() * std::min(row_norm, column_norm) * decrement;
  error_ = rho_ = kInfinity;
  if (!(eta < 0.95 && blur < 1e-3)) return true;
  const double reach = -std::log1p(-1.01 * eta);  // the hundredth covers the blur
  const double distance = 1.01 * decrement * (eta > 0 ? reach / (1.01 * eta) : 1);
  rho_ = reach + 2 * blur;
  blur_ = blur;
  error_ = rho_ * remainder_factor(rho_) * distance + blur * distance + doubt;
  return true;
}

// With rows xi = K^-1 x of curvature c, whose predictors change by u, E = sum c e xi xi' for some
// |e| <= R |u| (e^rho - 1) / rho. By Cauchy and Schwarz, and sum c xi xi' <= I, any M has
// sum c |u| |xi' M xi| <= t max ||xi|| ||M||_F. So only the rounding pays for the dimension.
double NewtonEstimate::hessian_change() const {
  return 1.01 * std::expm1(rho_) + 2 * blur_ * std::sqrt(double(estimate_.size()));
}

}  // namespace anyglm
