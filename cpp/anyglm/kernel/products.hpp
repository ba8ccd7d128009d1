// C -= A B for column-major matrices, on which the blocked factorisations rest.
// Only passes.cpp includes this.
#pragma once

#include "anyglm/kernel/kernel.hpp"
#include "anyglm/kernel/simd.hpp"

namespace anyglm::kernel {
namespace {

// A block of C, three packs tall, stays in the registers. A's part is copied to fit the first-level
// cache, and B's fits the second.
constexpr int kProductPacks = 3, kProductColumns = kLanes == 8 ? 8 : 4;
constexpr int kProductDepth = 128, kProductWidth = 384;

template <int kPacks, int kColumns>
ANYGLM_INLINE void subtract_block(const Pack* a, int rows, int depth, const double* b,
                                  std::ptrdiff_t b_stride, double* c, std::ptrdiff_t c_stride) {
  Pack total[kColumns][kPacks] = {};
  for (int k = 0; k < depth; ++k) {
    for (int j = 0; j < kColumns; ++j) {
      for (int p = 0; p < kPacks; ++p) total[j][p] += a[k * kPacks + p] * b[j * b_stride + k];
    }
  }
  if (rows == kPacks * kLanes) {
    for (int j = 0; j < kColumns; ++j) {
      for (int p = 0; p < kPacks; ++p) {
        double* to = c + j * c_stride + p * kLanes;
        store(to, load(to) - total[j][p]);
      }
    }
    return;
  }
  double spilled[kColumns][kPacks * kLanes];
  for (int j = 0; j < kColumns; ++j) {
    for (int p = 0; p < kPacks; ++p) store(spilled[j] + p * kLanes, total[j][p]);
  }
  for (int j = 0; j < kColumns; ++j) {
    for (int i = 0; i < rows; ++i) c[j * c_stride + i] -= spilled[j][i];
  }
}

template <int kPacks>
void subtract_band(const Product& band) {
  Pack a[kProductDepth * kPacks];
  for (int k = 0; k < band.depth; ++k) {
    const double* from = band.a + k * band.a_stride;
    double padded[kPacks * kLanes];
    if (band.rows < kPacks * kLanes) {
      for (int i = 0; i < kPacks * kLanes; ++i) padded[i] = i < band.rows ? from[i] : 0;
      from = padded;
    }
    for (int p = 0; p < kPacks; ++p) a[k * kPacks + p] = load(from + p * kLanes);
  }
  int j = 0;
  for (; j + kProductColumns <= band.columns; j += kProductColumns) {
    subtract_block<kPacks, kProductColumns>(a, band.rows, band.depth, band.b + j * band.b_stride,
                                            band.b_stride, band.c + j * band.c_stride,
                                            band.c_stride);
  }
  for (; j < band.columns; ++j) {
    subtract_block<kPacks, 1>(a, band.rows, band.depth, band.b + j * band.b_stride, band.b_stride,
                              band.c + j * band.c_stride, band.c_stride);
  }
}

void subtract_product(const Product& whole) {
  const auto at_most = [](int most, int left) { return left < most ? left : most; };
  for (int j = 0; j < whole.columns; j += kProductWidth) {
    for (int k = 0; k < whole.depth; k += kProductDepth) {
      for (int i = 0; i < whole.rows; i += kProductPacks * kLanes) {
        Product band = whole;
        band.rows = at_most(kProductPacks * kLanes, whole.rows - i);
        band.columns = at_most(kProductWidth, whole.columns - j);
        band.depth = at_most(kProductDepth, whole.depth - k);
        band.a += i + k * whole.a_stride;
        band.b += k + j * whole.b_stride;
        band.c += i + j * whole.c_stride;
        if (band.rows > 2 * kLanes) {
          subtract_band<3>(band);
        } else if (band.rows > kLanes) {
          subtract_band<2>(band);
        } else {
          subtract_band<1>(band);
        }
      }
    }
  }
}

}  // namespace
}  // namespace anyglm::kernel
