// Eigen, with a resize that survives a failed allocation. Other Eigen modules come after it.
//
// Eigen's own frees the old entries first. If the allocation then throws, the matrix keeps the
// freed pointer and frees it again later. Each type that we resize gets one that allocates first.
#pragma once

#include <Eigen/Core>

// The specialisations below are of Eigen's internals, which an upgrade can change silently.
static_assert(EIGEN_MAJOR_VERSION == 5 && EIGEN_MINOR_VERSION == 0,
              "check the safe resize against this Eigen's DenseStorage.h, then change this line");

namespace Eigen::internal {

#define ANYGLM_SAFE_RESIZE(Rows, Cols, Options, set_shape)                        \
  template <>                                                                     \
  constexpr void DenseStorage_impl<double, Dynamic, Rows, Cols, Options>::resize( \
      Index size, Index rows, Index cols) {                                       \
    if (size != this->size()) DenseStorage_impl(size, rows, cols).swap(*this);    \
    set_shape;                                                                    \
  }

ANYGLM_SAFE_RESIZE(Dynamic, 1, ColMajor, m_rows = rows)
ANYGLM_SAFE_RESIZE(2, Dynamic, ColMajor, m_cols = cols)
ANYGLM_SAFE_RESIZE(Dynamic, Dynamic, ColMajor, (m_rows = rows, m_cols = cols))
ANYGLM_SAFE_RESIZE(Dynamic, Dynamic, RowMajor, (m_rows = rows, m_cols = cols))
#undef ANYGLM_SAFE_RESIZE

}  // namespace Eigen::internal
