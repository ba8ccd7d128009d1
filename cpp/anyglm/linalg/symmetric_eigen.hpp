// Eigen's symmetric eigensolver, compiled once.
#pragma once

#include "anyglm/common/types.hpp"

namespace anyglm {

// matrix = vectors diag(values) vectors', with values ascending. False if it did not converge.
bool decompose_symmetric(const Matrix& matrix, Vector& values, Matrix& vectors);
bool decompose_symmetric(const Mat<2>& matrix, Vec<2>& values, Mat<2>& vectors);

// Minus infinity if it cannot be found.
double least_eigenvalue(const Matrix& matrix);

}  // namespace anyglm
