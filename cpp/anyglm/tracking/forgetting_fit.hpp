// A normal approximation that forgets. A row adds its curvature to the precision H = V^-1, and now
// and then H moves back towards the prior's precision R:
//
//   H <- gamma H + (1 - gamma) R.
//
// It keeps no rows, and no guarantee rests on it.
#pragma once

#include "anyglm/beliefs/running_fit.hpp"
#include "anyglm/tracking/forecast.hpp"

namespace anyglm {

class ForgettingFit final : private Approximation {
 public:
  ForgettingFit(Vector mean, Matrix covariance)
      : mean_(std::move(mean)), covariance_(std::move(covariance)), spread_(mean_) {}

  // This fit, with its mean moved away from a slower one's by `lead` times their difference.
  Approximation& ahead_of(const ForgettingFit* slower, double lead);

  // A row is first foretold, which changes nothing, and then learned, which cannot fail.
  const Forecast& foretell(const Family& family, Noise noise, const VectorView& x, double w,
                           double r);
  void learn();

  // The mean moves with H towards the prior's. False if rounding has ruined the fit.
  bool forget(double gamma, const RunningFit& with_prior);
  void archive(Archive& archive, const std::string& name);

 private:
  const Vector& mean() override { return guess_; }
  const Matrix& covariance() override { return covariance_; }

  Vector mean_, guess_;
  Matrix covariance_;

  // Of the row last foretold: V x, x.mean and x' V x.
  Vector spread_;
  double predictor_ = 0, variance_ = 0;
  Forecast forecast_ = {};
};

}  // namespace anyglm
