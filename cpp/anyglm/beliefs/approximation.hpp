// A normal approximation to what the rows say of a parameter. It guides choices, and no guarantee
// rests on it.
#pragma once

#include "anyglm/common/types.hpp"

namespace anyglm {

class Approximation {
 public:
  virtual ~Approximation() = default;

  virtual const Vector& mean() = 0;
  virtual const Matrix& covariance() = 0;
};

}  // namespace anyglm
