// The prior Q of a mixture set, as the fit of P = N(mean, root' root) sees it. Q is normal, or a
// mixture of normals. Near any P it pulls like one normal, whose precision a Ridge describes.
#pragma once

#include <memory>

#include "anyglm/solve/descent.hpp"

namespace anyglm {

// A precision matrix, as the weights of up to four matrices that the prior fixes.
using Ridge = Eigen::Array4d;

struct Divergence {
  double value = 0;       // at least KL(P || Q), but for rounding
  double size = 0;        // the sum of the sizes of its terms
  double uninformed = 0;  // how many dimensions of P are still as wide as Q
  Ridge ridge = Ridge::Zero();
};

class Prior {
 public:
  virtual ~Prior() = default;

  // About that of one coordinate.
  virtual double variance() const = 0;
  // For a fit that has no P yet.
  virtual Ridge first_ridge() const = 0;
  virtual Divergence divergence(const Vector& mean, const Matrix& root) const = 0;

  // For the ridge's precision matrix A: adds A; gives A theta; and gives L + theta' A theta / 2.
  virtual void add_precision(const Ridge& ridge, Matrix& matrix) const = 0;
  virtual Vector pull(const Ridge& ridge, const Vector& theta) const = 0;
  virtual std::unique_ptr<Objective<kAnyDim>> penalized(const Likelihood& rows,
                                                        const Ridge& ridge) const = 0;

  // At least -log E_Q e^-L for Gaussian rows, less the likelihood's offset.
  virtual double gaussian_bound(const Likelihood& rows) const = 0;
};

// N(0, v I).
class IsotropicPrior final : public Prior {
 public:
  explicit IsotropicPrior(double variance) : variance_(variance) {}

  double variance() const override { return variance_; }
  Ridge first_ridge() const override { return {1 / variance_, 0, 0, 0}; }
  Divergence divergence(const Vector& mean, const Matrix& root) const override;

  void add_precision(const Ridge& ridge, Matrix& matrix) const override {
    matrix.diagonal().array() += ridge[0];
  }
  Vector pull(const Ridge&, const Vector& theta) const override { return theta / variance_; }
  std::unique_ptr<Objective<kAnyDim>> penalized(const Likelihood& rows,
                                                const Ridge& ridge) const override {
    return std::make_unique<PenalizedLoss<kAnyDim>>(rows, ridge[0]);
  }

  double gaussian_bound(const Likelihood& rows) const override;

 private:
  double variance_;
};

// For Gaussian rows and a normal prior of covariance C, -log E_Q e^-L is the least of
// L + theta' C^-1 theta / 2, plus log det(I + C H) / 2. The first is rounded up.
struct RidgeParts {
  double least, half_log_det, log_det_error;
};

// For C = v I. `point` is at the origin, and need not be evaluated yet. The least value may be too
// high by `enough`.
RidgeParts gaussian_ridge_parts(const Likelihood& likelihood, double prior_variance,
                                Expansion<kAnyDim> point, double enough);

}  // namespace anyglm
