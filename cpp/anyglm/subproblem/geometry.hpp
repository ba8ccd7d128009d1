// Questions about a space alone that take a solver to answer.
#pragma once

#include "anyglm/spaces/space.hpp"

namespace anyglm {

// {theta : A theta <= b, ||theta|| <= radius}. An empty or flat one is refused.
Space make_polytope(const RowsView& normals, const VectorView& offsets, double radius);

// A point of the space with the largest x.theta.
Vector support_point(const Space& space, const Vector& x);

Vector nearest_to_origin(const Space& space);

// The point of least norm in the space whose projection on `basis` (orthonormal) is that of theta.
Vector least_norm_equivalent(const Space& space, const Matrix& basis, const Vector& theta);

}  // namespace anyglm
