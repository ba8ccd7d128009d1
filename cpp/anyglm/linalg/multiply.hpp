// A matrix times a vector, with the widest instructions that the processor has.
#pragma once

#include "anyglm/common/types.hpp"
#include "anyglm/kernel/dispatch.hpp"

namespace anyglm {

// `a` is a column-major matrix or a block of one. Its product with the `count` vectors at `v` is
// written to `out`, which must not overlap them.
template <class Block>
void multiply(const Block& a, const double* v, double* out, Index count = 1) {
  kernel::active().multiply({a.data(), int(a.rows()), int(a.cols()), int(a.outerStride())}, v,
                            int(count), out);
}

template <int D>
void multiply(const Mat<D>& a, const Vec<D>& v, Vec<D>& out) {
  if constexpr (D == kAnyDim) {
    out.resize(a.rows());
    multiply(a, v.data(), out.data());
  } else {
    out.noalias() = a * v;
  }
}

}  // namespace anyglm
