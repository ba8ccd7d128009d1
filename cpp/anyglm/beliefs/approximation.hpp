// A normal approximation to what the rows say of a parameter, with mean m and covariance V. It
// guides choices, and no guarantee rests on it.
#pragma once

#include "anyglm/families/family.hpp"

namespace anyglm {

class Approximation {
 public:
  virtual ~Approximation() = default;

  virtual const Vector& mean() = 0;
  virtual const Matrix& covariance() = 0;

  // V x.
  virtual void multiply(const VectorView& x, Vector& image) { image.noalias() = covariance() * x; }
  // x'Vx, and a bound on it for a unit x.
  virtual double variance(const VectorView& x);
  virtual double variance_bound() { return covariance().norm(); }
  // The sum of the rows' curvatures. No arm like those rows has a variance below its inverse.
  virtual double curvature() const { return kInfinity; }
};

// One row's effect on a predictor that was normal with mean z and variance q: the mode of
// (the row's loss) + (u - z)^2 / 2q, and the loss's curvature there. Both are NaN if the loss is
// not finite at z. `dispersion` divides the loss.
struct RowEffect {
  double mode, curvature;
};
RowEffect solve_row(const Family& family, double dispersion, double z, double q, double w,
                    double r);

// The rank-one update that goes with it. `image` is V x.
void add_row(const RowEffect& effect, double z, double q, const Vector& image, Vector& mean,
             Matrix& covariance);

// The inverse of a positive definite matrix, exactly symmetric.
void invert(const Matrix& matrix, Matrix& inverse);

}  // namespace anyglm
