#include "anyglm/tracking/forgetting_fit.hpp"

#include <Eigen/Cholesky>

namespace anyglm {

Approximation& ForgettingFit::ahead_of(const ForgettingFit* slower, double lead) {
  guess_ = mean_;
  if (slower) guess_ += lead * (mean_ - slower->mean_);
  return *this;
}

const Forecast& ForgettingFit::foretell(const Family& family, Noise noise, const VectorView& x,
                                        double w, double r) {
  spread_.noalias() = covariance_.lazyProduct(x);
  predictor_ = x.dot(mean_), variance_ = x.dot(spread_);
  return forecast_ = forecast(family, noise, predictor_, variance_, w, r);
}

void ForgettingFit::learn() {
  // One row shrinks a variance by at most this much, so that rounding leaves it positive.
  constexpr double kMostShrinkage = 1e8;
  if (!std::isfinite(forecast_.least)) return;
  const double curvature = std::min(forecast_.effect.curvature, kMostShrinkage / variance_);
  add_row({forecast_.effect.mode, curvature}, predictor_, variance_, spread_, mean_, covariance_);
}

// With V = C C', the new V is C (gamma I + (1 - gamma) C' R C)^-1 C'.
bool ForgettingFit::forget(double gamma, const RunningFit& with_prior) {
  const Eigen::LLT<Matrix> own(covariance_);
  Matrix root = own.matrixU();
  const Matrix precision = with_prior.prior_precision();
  Matrix system = (1 - gamma) * root * precision * root.transpose();
  system.diagonal().array() += gamma;
  system.llt().matrixL().solveInPlace(root);
  if (own.info() != Eigen::Success || !root.allFinite()) return false;
  covariance_.noalias() = root.transpose() * root;
  spread_.noalias() = precision.lazyProduct(mean_ - with_prior.prior_mean());
  mean_ -= (1 - gamma) * covariance_.lazyProduct(spread_);
  return true;
}

void ForgettingFit::archive(Archive& archive, const std::string& name) {
  archive.field(name + ".mean", mean_);
  archive.field(name + ".covariance", covariance_);
  if (!mean_.allFinite() || !covariance_.allFinite()) Archive::damaged(name);
}

}  // namespace anyglm
