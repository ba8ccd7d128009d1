// Fits a normal distribution P = N(a, Sigma) to make
//
//   KL(P || Q) + sum_s (w_s M(x_s.a, x_s' Sigma x_s) - r_s x_s.a) / g
//
// small. Every P gives a valid threshold, so a poor fit costs width and never coverage.
#pragma once

#include "anyglm/sets/prior.hpp"

namespace anyglm {

struct NormalFit {
  Expansion<kAnyDim> terms;  // of the sum over the rows, at the mean
  Matrix precision, root;    // P is defined by the root: Sigma = root' root
  Divergence divergence;
  double bound = kInfinity;  // the expression above, rounded up

  NormalFit(const Vector& mean, Matrix inverse_covariance)
      : terms(mean.size()), precision(std::move(inverse_covariance)) {
    terms.theta = mean;
  }
};

// Both fits throw if no P has a finite bound.
class NormalFitter {
 public:
  NormalFitter(const Likelihood& likelihood, const Prior& prior)
      : likelihood_(likelihood), prior_(prior) {}

  // Improves an earlier fit. Unless that is `near`, a fresh start is tried as well.
  NormalFit improve(const Vector& mean, const Matrix& precision, bool near);

  // A function of the stored rows alone.
  NormalFit from_scratch();

  double rows_visited() const { return rows_visited_; }

 private:
  void evaluate(NormalFit& fit, const Vector* step_against = nullptr, double rate = 0);
  double expected_gain(const NormalFit& fit) const;
  double coarse_gain(const NormalFit& fit) const;
  bool descend(NormalFit& best, double gain, int max_steps, double negligible);
  Space everywhere() const;
  NormalFit laplace();
  Vector approach_mode(const Likelihood& rows, Expansion<kAnyDim>& mode) const;
  void shrink(NormalFit& best, double ridge_loss);

  const Likelihood& likelihood_;
  const Prior& prior_;
  double rows_visited_ = 0;
};

}  // namespace anyglm
