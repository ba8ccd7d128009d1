// Coordinates in which a positive definite matrix is the identity.
#pragma once

#include <optional>

#include "anyglm/common/types.hpp"

namespace anyglm {

struct Whitener {
  Matrix map;  // W, the inverse of the Cholesky factor C, so that W M W' = I
  // At least the norm of |W| |C|, which multiplies roundings in these coordinates.
  double condition;

  // Nothing if the matrix is not positive definite, or not finite.
  static std::optional<Whitener> of(const Matrix& matrix);

  Vector solve(const Vector& vector) const { return map.transpose() * (map * vector); }
};

}  // namespace anyglm
