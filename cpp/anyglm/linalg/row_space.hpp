// The directions that the rows span.
#pragma once

#include "anyglm/common/types.hpp"

namespace anyglm {

// An orthonormal basis of the range of gram = sum c_s x_s x_s', c_s > 0. Rank is judged on columns
// scaled to equal size, so a small column is not taken for a missing one.
Matrix row_space_basis(const Matrix& gram);

}  // namespace anyglm
