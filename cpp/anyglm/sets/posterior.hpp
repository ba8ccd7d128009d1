// A normal distribution P = N(a, Sigma) fitted to make
//
//   KL(P || N(0, v I)) + sum_s (w_s M(x_s.a, x_s' Sigma x_s) - r_s x_s.a) / g
//
// small. Every P gives a valid threshold, so a poor fit costs width and never coverage. Between
// refits P is fixed and a row adds one term. The rows alone decide when to refit.
#pragma once

#include "anyglm/likelihood/likelihood.hpp"

namespace anyglm {

class Posterior {
 public:
  Posterior(const Likelihood& likelihood, double prior_variance);

  // The sum above, rounded up. Call `settle` first.
  double bound() const { return bound_; }

  const Vector& mean() const { return mean_; }

  // Adds the term of the likelihood's newest row if that is still to do, and refits if one is due.
  // If it throws, it can be called again.
  void settle() {
    if (rows_ < likelihood_.rows_seen()) add_last_row();
    if (refit_due_) refit();
  }

  void archive(Archive& archive);

 private:
  struct Candidate;
  void add_last_row();
  void refit();
  void evaluate(Candidate& candidate);
  bool descend(Candidate& best, int max_steps);
  Candidate laplace_start();

  const Likelihood& likelihood_;
  double variance_;
  Vector mean_;
  Matrix precision_, root_;  // P is defined by root_: Sigma = root' root
  double bound_ = 0;

  Index rows_ = 0, rows_at_fit_ = 0;
  Vector drift_;         // the gradient in a of the terms added since the fit
  double leverage_ = 0;  // their curvature, relative to P's
  double work_ = 0;      // rows visited by all fits
  bool refit_due_ = false;

  Vector whitened_;
  Vector padded_scales_;  // the column scales that `spread_` was made for
  kernel::Spread spread_ = {};
};

// The same bound for the best P under Gaussian rewards, less the likelihood's offset:
// min of (L + ||theta||^2 / 2v) + log det(I + v H) / 2.
double gaussian_mixture_bound(const Likelihood& likelihood, double prior_variance);

// Its two terms. The first is rounded up, and may be off by `enough` more.
struct RidgeParts {
  double least, half_log_det, log_det_error;
};
// `point` is at the origin, and need not be evaluated yet.
RidgeParts gaussian_ridge_parts(const Likelihood& likelihood, double prior_variance,
                                Expansion<kAnyDim> point, double enough);

}  // namespace anyglm
