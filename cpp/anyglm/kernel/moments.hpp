// Sums of third and fourth powers of the rows, as matrix products with the pairs x_k x_l.
// kernel.hpp describes the layout. Only passes.cpp includes this.
#pragma once

#include "anyglm/kernel/kernel.hpp"
#include "anyglm/kernel/simd.hpp"

namespace anyglm::kernel {
namespace {

// Each run of pairs writes a little past its end, and the next run writes over that.
ANYGLM_INLINE void write_pairs(const Moments& moments, const double* x, double* pairs) {
  for (int k = moments.width - kBlockRows; k < moments.width; k += kLanes) store(pairs + k, Pack{});
  for (int k = 0; k < moments.dim; ++k) {
    for (int l = k; l < moments.dim; l += kLanes) store(pairs + l - k, x[k] * load(x + l));
    pairs += moments.dim - k;
  }
}

// kSlabBand rows of a slab, by kPacks packs of columns.
template <int kPacks>
void add_band(const double* left, int left_stride, const double* pairs, int pair_stride, int count,
              const double* factors, double* sums, int stride) {
  Pack total[kSlabBand][kPacks] = {};
  for (int s = 0; s < count; ++s, left += left_stride, pairs += pair_stride) {
    for (int b = 0; b < kPacks; ++b) {
      const Pack right = load(pairs + b * kLanes);
      for (int a = 0; a < kSlabBand; ++a) total[a][b] += right * left[a];
    }
  }
  for (int a = 0; a < kSlabBand; ++a) {
    for (int b = 0; b < kPacks; ++b) {
      const int at = a * stride + b * kLanes;
      store(sums + at, load(sums + at) + load(factors + at) * total[a][b]);
    }
  }
}

void add_moments(const Moments& moments, const double* rows, const double* third,
                 const double* fourth, int count, double* scratch) {
  const int row_stride = moments.row_stride, pair_stride = moments.width + kBlockRows;
  double *const pairs = scratch, *const left = scratch + std::ptrdiff_t(count) * pair_stride;
  for (int s = 0; s < count; ++s)
    write_pairs(moments, rows + s * row_stride, pairs + s * pair_stride);
  for (int index = 0; index < moments.slab_count; ++index) {
    const Slab& slab = moments.slabs[index];
    for (int s = 0; s < count; ++s) {
      const double* x = rows + s * row_stride;
      const double weight = index == 0 ? third[s] : fourth[s] * x[index - 1];
      for (int i = 0; i < slab.rows; i += kLanes)
        store(left + s * row_stride + i, weight * load(x + i));
    }
    constexpr int kWide = kLanes == 8 ? 4 : 2;  // the sums must fit the registers
    const int stride = moments.width - slab.first;
    for (int column = 0; column < stride;) {
      const int rest = (stride - column) / kLanes, packs = rest >= kWide ? kWide
                                                           : rest >= 2   ? 2
                                                                         : 1;
      const auto add = packs == kWide ? add_band<kWide> : packs == 2 ? add_band<2> : add_band<1>;
      for (int i = 0; i < slab.rows; i += kSlabBand) {
        const std::ptrdiff_t at = slab.offset + std::ptrdiff_t(i) * stride + column;
        add(left + i, row_stride, pairs + slab.first + column, pair_stride, count,
            moments.factors + at, moments.sums + at, stride);
      }
      column += packs * kLanes;
    }
  }
}

template <class Visit>
ANYGLM_INLINE void for_each_band(const Moments& moments, const Slab& slab, const double* pairs,
                                 Visit visit) {
  const int stride = moments.width - slab.first;
  for (int i = 0; i < slab.rows; i += kSlabBand) {
    const double* sums = moments.sums + slab.offset + std::ptrdiff_t(i) * stride;
    Pack total[kSlabBand] = {};
    for (int column = 0; column < stride; column += kLanes) {
      const Pack right = load(pairs + slab.first + column);
      for (int a = 0; a < kSlabBand; ++a) total[a] += right * load(sums + a * stride + column);
    }
    visit(i, total);
  }
}

void apply_third_moment(const Moments& moments, const double* y, double* out, double* pairs) {
  write_pairs(moments, y, pairs);
  for_each_band(moments, moments.slabs[0], pairs, [&](int i, const Pack* total) {
    for (int a = 0; a < kSlabBand; ++a) out[i + a] = sum(total[a]);
  });
}

double apply_fourth_moment(const Moments& moments, const double* y, const double* pairs) {
  Pack form = {};
  for (int index = 1; index < moments.slab_count; ++index) {
    Pack part = {};
    for_each_band(moments, moments.slabs[index], pairs, [&](int i, const Pack* total) {
      part += (total[0] * y[i] + total[1] * y[i + 1]) + (total[2] * y[i + 2] + total[3] * y[i + 3]);
    });
    form += part * y[index - 1];
  }
  return sum(form);
}

}  // namespace
}  // namespace anyglm::kernel
