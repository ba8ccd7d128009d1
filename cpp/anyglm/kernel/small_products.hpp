// Products of a small matrix with vectors, where setting up a blocked product would cost more than
// the arithmetic. Only passes.cpp includes this.
#pragma once

#include "anyglm/kernel/kernel.hpp"
#include "anyglm/kernel/simd.hpp"

namespace anyglm::kernel {
namespace {

// kRuns runs of kWidth rows from `first` on. A run that would pass the last row overlaps the one
// before it instead.
template <int kWidth, int kRuns>
void multiply_band(const SmallMatrix& a, int first, const double* v, int count, double* out) {
  typedef double Run __attribute__((vector_size(8 * kWidth), aligned(8), may_alias));
  int at[kRuns];
  for (int k = 0; k < kRuns; ++k)
    at[k] = first + (k + 1) * kWidth <= a.rows ? first + k * kWidth : a.rows - kWidth;
  for (; count > 0; --count, v += a.columns, out += a.rows) {
    Run even[kRuns] = {}, odd[kRuns] = {};
    const double* entries = a.entries;
    int j = 0;
    for (; j + 2 <= a.columns; j += 2, entries += 2 * a.stride) {
      for (int k = 0; k < kRuns; ++k) {
        even[k] += *reinterpret_cast<const Run*>(entries + at[k]) * v[j];
        odd[k] += *reinterpret_cast<const Run*>(entries + a.stride + at[k]) * v[j + 1];
      }
    }
    for (int k = 0; k < kRuns; ++k) {
      if (j < a.columns) even[k] += *reinterpret_cast<const Run*>(entries + at[k]) * v[j];
      *reinterpret_cast<Run*>(out + at[k]) = even[k] + odd[k];
    }
  }
}

template <int kWidth = kLanes>
void multiply_small(const SmallMatrix& a, const double* v, int count, double* out) {
  if constexpr (kWidth > 1) {
    if (a.rows < kWidth) return multiply_small<kWidth / 2>(a, v, count, out);
  }
  for (int first = 0; first < a.rows; first += 4 * kWidth) {
    const int left = a.rows - first;
    if (kWidth == kLanes && left > 3 * kWidth) {
      multiply_band<kLanes, 4>(a, first, v, count, out);
    } else if (kWidth == kLanes && left > 2 * kWidth) {
      multiply_band<kLanes, 3>(a, first, v, count, out);
    } else if (left > kWidth) {
      multiply_band<kWidth, 2>(a, first, v, count, out);
    } else {
      multiply_band<kWidth, 1>(a, first, v, count, out);
    }
  }
}

}  // namespace
}  // namespace anyglm::kernel
