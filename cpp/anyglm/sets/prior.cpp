#include "anyglm/sets/prior.hpp"

namespace anyglm {

Divergence IsotropicPrior::divergence(const Vector& mean, const Matrix& root) const {
  const double trace = root.squaredNorm(), spread = (trace + mean.squaredNorm()) / (2 * variance_);
  Divergence kl = {spread, spread, trace / variance_, first_ridge()};
  for (Index j = 0; j < mean.size(); ++j) {
    const double term = std::log(std::sqrt(variance_) / root(j, j));
    kl.value += term - 0.5;
    kl.size += std::abs(term) + 1;
  }
  return kl;
}

double IsotropicPrior::gaussian_bound(const Likelihood& rows) const {
  const RidgeParts parts =
      gaussian_ridge_parts(rows, variance_, Expansion<kAnyDim>(rows.dim()), 1e-11);
  return parts.least + parts.half_log_det + parts.log_det_error;
}

RidgeParts gaussian_ridge_parts(const Likelihood& likelihood, double prior_variance,
                                Expansion<kAnyDim> point, double enough) {
  const Index dim = likelihood.dim();
  const PenalizedLoss<kAnyDim> objective(likelihood, 1 / prior_variance);
  objective.evaluate(point);
  // Rounding may have lowered the Hessian; raising it keeps the determinant on the wide side.
  point.hessian.diagonal() *= 1 + point.hessian_error + kEpsilon * double(dim * dim);
  DenseSystem<kAnyDim> system(dim);
  system.reset(point.hessian);
  system.shift(0);
  const double log_det = system.log_determinant(),
               log_prior = double(dim) * std::log(prior_variance);

  // One Newton step is exact; more are taken only to undo its rounding.
  point.order = Order::kGradient;
  double least = point.loss_bracket().upper;
  Vector step;
  for (int steps = 0; steps < 30; ++steps) {
    system.solve(point.gradient, step);
    if (point.gradient.dot(step) < enough + point.loss_error) break;
    point.theta -= step;
    objective.evaluate(point);
    least = std::min(least, point.loss_bracket().upper);
  }
  return {least, (log_det + log_prior) / 2, 1e-13 * (std::abs(log_det) + std::abs(log_prior))};
}

}  // namespace anyglm
