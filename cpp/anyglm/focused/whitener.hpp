// Coordinates in which a positive definite matrix is the identity.
#pragma once

#include <optional>

#include "anyglm/linalg/blocked.hpp"

namespace anyglm {

struct Whitener {
  Matrix map;  // W, the inverse of the Cholesky factor C, so that W M W' = I
  // At least the norm of |W| |C|, which multiplies roundings in these coordinates.
  double condition;

  // Nothing if the matrix is not positive definite, or not finite.
  static std::optional<Whitener> of(const Matrix& matrix);

  // W times each column. A column's result does not depend on the others, to the last bit.
  void apply(const ConstPanel& columns, Matrix& whitened) const;

  Vector solve(const Vector& vector) const { return map.transpose() * (map * vector); }
};

}  // namespace anyglm
