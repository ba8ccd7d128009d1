// Solving with L D L' factors. Only passes.cpp includes this.
#pragma once

#include "anyglm/kernel/simd.hpp"

namespace anyglm::kernel {
namespace {

// v becomes L^-1 v, or L'^-1 v if kBackward. Eight unknowns share a sweep over those before them.
template <bool kBackward>
ANYGLM_INLINE void substitute(const double* factor, std::ptrdiff_t dim, double* v) {
  constexpr int kGroup = 8;
  for (std::ptrdiff_t done = 0; done < dim; done += kGroup) {
    const std::ptrdiff_t count = dim - done < kGroup ? dim - done : kGroup;
    const auto at = [&](std::ptrdiff_t k) { return kBackward ? dim - 1 - done - k : done + k; };
    const double* weights[kGroup];
    for (int k = 0; k < kGroup; ++k) weights[k] = factor + at(k < count ? k : 0) * dim;
    Pack total[kGroup] = {};
    const std::ptrdiff_t known = kBackward ? dim - done : 0;
    for (std::ptrdiff_t j = known; j < known + done; j += kLanes) {
      for (int k = 0; k < kGroup; ++k) total[k] += load(weights[k] + j) * load(v + j);
    }
    double found[kGroup] = {};
#pragma GCC unroll 8
    for (int k = 0; k < kGroup; ++k) {
      if (k >= count) break;
      found[k] = v[at(k)] - sum(total[k]);
      for (int m = 0; m < k; ++m) found[k] -= weights[k][at(m)] * found[m];
      v[at(k)] = found[k];
    }
  }
}

void solve_factored(const double* factor, const double* reciprocals, int dim, double* v) {
  substitute<false>(factor, dim, v);
  for (int i = 0; i < dim; ++i) v[i] *= reciprocals[i];
  substitute<true>(factor, dim, v);
}

}  // namespace
}  // namespace anyglm::kernel
