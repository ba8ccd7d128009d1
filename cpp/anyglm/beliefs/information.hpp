// The normal approximation to a set's rows, by which samples are planned. Its precision is
// A = H(mle) + (d / S^2) I, where the ridge is that of a parameter spread over the space.
#pragma once

#include "anyglm/beliefs/pending_rows.hpp"
#include "anyglm/linalg/shifted_system.hpp"
#include "anyglm/sets/confidence_set.hpp"

namespace anyglm {

// The dispersion as a multiple of the family's: 1 if it is known, and otherwise a guess.
double relative_dispersion(ConfidenceSet& set);

class Information {
 public:
  explicit Information(ConfidenceSet& set) : set_(set), system_(set.dim()) {}

  // Until the next call, A also holds the Hessian of these pending rows, if there are any.
  void count(PendingRows* pending);

  double estimate(const VectorView& x) { return x.dot(set_.fit().point.theta); }
  // A^-1 x, until the next call.
  const Vector& solve(const VectorView& x);
  double variance(const VectorView& x) { return std::max(0.0, x.dot(solve(x))); }
  // w / (1 + w x' A^-1 x), for a row's information w: one more row at x lowers the variance of
  // y.theta by this times (y' A^-1 x)^2.
  double yield(const VectorView& x);

 private:
  ConfidenceSet& set_;
  PendingRows* pending_ = nullptr;
  Matrix precision_;
  DenseSystem<kAnyDim> system_;
  Vector input_, image_;
  Index rows_ = -1;
  double dispersion_ = 1;
};

}  // namespace anyglm
