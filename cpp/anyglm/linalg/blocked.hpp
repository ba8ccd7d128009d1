// Factorisations of large matrices, arranged so that nearly all their work is matrix products in
// the kernel. They only reorder the sums of the plain algorithms, whose error bounds still hold.
#pragma once

#include "anyglm/common/types.hpp"

namespace anyglm {

// Below this dimension the plain algorithms are faster.
inline constexpr Index kBlockedFromDim = 32, kBlockedSolveFromDim = 12;

using Panel = Eigen::Ref<Matrix, 0, Eigen::OuterStride<>>;
using ConstPanel = Eigen::Ref<const Matrix, 0, Eigen::OuterStride<>>;

// c -= a b
void subtract_product(const ConstPanel& a, const ConstPanel& b, Panel c);

// Replaces a symmetric matrix, of which the lower triangle is read, by L below the diagonal, D on
// it and L' above, where L D L' is the matrix. False if a pivot is lost in rounding.
bool factorize_blocked(Matrix& matrix);

// v becomes (L D L')^-1 v, for such a factor and the reciprocals of D.
void solve_blocked(const Matrix& factor, const Vector& reciprocals, Vector& v);

// L^-1, for such a factor.
void invert_blocked(const Matrix& factor, Matrix& inverse);

}  // namespace anyglm
