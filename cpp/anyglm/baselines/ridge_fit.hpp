// The minimiser of F(theta) = L(theta) + ridge ||theta||^2 / 2 + tilt.theta, in two ways: solved
// from scratch, which is a function of the rows alone; and by one Newton step from a kept expansion
// point, with a bound on the error. Policies choose by the second when the bound shows that the
// first would choose the same.
#pragma once

#include "anyglm/baselines/metric.hpp"
#include "anyglm/likelihood/likelihood.hpp"

namespace anyglm {

// Stands for all of R^d.
Space whole_space(Index dim);

// The minimiser over `domain`, with F's derivatives there. A null tilt is zero.
Expansion<kAnyDim> fit_ridge(const Likelihood& likelihood, const Space& domain, double ridge,
                             const Vector* tilt = nullptr);

// Estimates the minimiser over R^d. P is F's Hessian at the kept point.
class NewtonEstimate {
 public:
  NewtonEstimate(const Likelihood& likelihood, double ridge);

  void move_to(const Vector& theta) { point_.move_to(theta), rows_ = -1; }
  // Only after new rows may the ridge be another.
  void set_ridge(double ridge) { ridge_ = ridge; }

  // Takes in the new rows and steps. The true tilt is within `tilt_error` of the given one, in the
  // norm of P^-1. False if the loss overflows at the kept point, or has no self-concordance.
  bool step(const Vector* tilt = nullptr, double tilt_error = 0);

  const Vector& point() const { return point_.theta; }
  Metric& metric() { return metric_; }  // of P
  const Vector& estimate() const { return estimate_; }
  // The minimiser is within this of the estimate, in the norm of P. It may be infinite.
  double error() const { return error_; }
  // F's Hessian at the minimiser is K (I + E) K' for P = K K'. This bounds E's Frobenius norm.
  double hessian_change() const;
  // That Hessian is within a factor e^(+-this) of P.
  double hessian_log_change() const { return rho_; }

 private:
  const Likelihood& likelihood_;
  double ridge_;
  Expansion<kAnyDim> point_;
  Metric metric_;
  Index rows_ = -1;  // behind the metric
  Vector gradient_, estimate_;
  double error_ = kInfinity, blur_ = 0;
  double rho_ = kInfinity;
};

// An arm with a bracket on its score, for `settle`.
struct ScoredArm {
  Index arm;
  Bracket value;
};

// Attempts to settle a choice by estimates, before it is left to a solve from scratch.
inline constexpr int kMaxEstimates = 8;

}  // namespace anyglm
