// The loss and its gradient in single precision: twice as many rows to a register, and shorter
// series. Only passes.cpp includes this.
//
// Relative errors at the computed z, in units of u = 2^-24. The series for the exponential is cut
// at 3 and evaluated to 3. The logistic terms have a condition of at most 1 in it, and their own
// operations add at most 10. The rounding of w, r and x and the products with them add 5. A sum has
// 8 additions in a tile, at most 32 across the tiles of a chunk, and the rest in double precision.
// That is 61, and kRoughError is 64.
#pragma once

#include "anyglm/kernel/kernel.hpp"
#include "anyglm/kernel/simd.hpp"

namespace anyglm::kernel {
namespace {

using Floats = float __attribute__((vector_size(8 * kLanes), may_alias));
using FloatBits = unsigned __attribute__((vector_size(8 * kLanes)));
using HalfFloats = float __attribute__((vector_size(4 * kLanes), may_alias));

constexpr int kRoughPacks = 8, kRoughRows = kRoughPacks * 2 * kLanes;
static_assert(kRoughRows <= kTileRows);

ANYGLM_INLINE Floats abs(Floats x) { return Floats(FloatBits(x) & ~0U >> 1); }

ANYGLM_INLINE Pack widen(HalfFloats x) {
#if defined(__AVX512F__)  // GCC would split the generic conversion in two
  return _mm512_maskz_cvtps_pd(0xff, x);
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(x);
#else
  return __builtin_convertvector(x, Pack);
#endif
}

ANYGLM_INLINE double sum_at(const Floats* x) {
  const auto* halves = reinterpret_cast<const HalfFloats*>(x);
  return sum(widen(halves[0]) + widen(halves[1]));
}

// e^x for x <= 80. Below -80 it is e^-80, which the caller's absolute margin covers.
ANYGLM_INLINE Floats rough_exp(Floats x) {
  x = x < -80.f ? -80.f - Floats{} : x;
  const Floats shifted = x * 1.44269504f + 0x1.8p23f, k = shifted - 0x1.8p23f;
  const Floats f = (x - k * 0x1.62e4p-1f) - k * 1.42860682e-6f;
  Floats series = (f * (1.f / 720) + 1.f / 120) * f + 1.f / 24;
  series = (((series * f + 1.f / 6) * f + 0.5f) * f + 1.f) * f + 1.f;
  return Floats(FloatBits(series) + (FloatBits(shifted) << 23));
}

struct RoughRow {
  Floats z, start, w, r, rest;  // rest = w - r, taken before rounding
};

struct RoughTerms {
  Floats loss, magnitude, activity, first;
};

// As `reflected_bernoulli`.
struct RoughLogistic {
  ANYGLM_INLINE static Floats start(Floats z) { return rough_exp(-abs(z)); }
  ANYGLM_INLINE static RoughTerms terms(const RoughRow& row) {
    const Floats e = row.start, one = e + 1.f, two = e + 2.f, shared = e / (one * two);
    const Floats s = shared * one, s2 = s * s;  // log(1 + e) = 2 atanh s
    Floats series = (s2 * (2.f / 13) + 2.f / 11) * s2 + 2.f / 9;
    series = s * ((((series * s2 + 2.f / 7) * s2 + 2.f / 5) * s2 + 2.f / 3) * s2 + 2.f);
    const auto positive = row.z > 0.f;
    const Floats surprises = positive ? row.rest : row.r, mean = row.w * (shared * two);
    const Floats loss = row.w * series + surprises * abs(row.z);
    return {loss, loss, mean + surprises, positive ? surprises - mean : mean - surprises};
  }
};

struct RoughExponential {
  ANYGLM_INLINE static Floats start(Floats z) {
    return z > 80.f ? __builtin_inff() - Floats{} : rough_exp(z);
  }
  ANYGLM_INLINE static RoughTerms terms(const RoughRow& row) {
    const Floats mean = row.w * row.start, linear = row.r * row.z;
    return {mean - linear, mean + abs(linear), mean + row.r, mean - row.r};
  }
};

// Column j of a tile starts at pack j kRoughPacks: the features, w, r and w - r.
void convert_rows(const Rows& rows, float* tiles) {
  constexpr int kHalves = 2 * kRoughPacks;
  constexpr double kOffsets[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const int dim = rows.dim;
  for (int row = rows.begin / kLanes * kLanes; row < rows.end; row += kLanes) {
    HalfFloats* out = reinterpret_cast<HalfFloats*>(tiles) +
                      std::ptrdiff_t(row / kRoughRows) * (dim + 3) * kHalves +
                      row % kRoughRows / kLanes;
    if (row % kRoughRows == 0 && row + kRoughRows > rows.end) {
      for (int i = 0; i < (dim + 3) * kHalves; ++i) out[i] = HalfFloats{};
    }
    const double* in =
        rows.blocks + std::ptrdiff_t(row / kBlockRows) * (dim + 2) * kBlockRows + row % kBlockRows;
    for (int j = 0; j < dim; ++j)
      out[j * kHalves] = __builtin_convertvector(load(in + j * kBlockRows), HalfFloats);
    const auto keep = load(kOffsets) + double(row) < double(rows.end);
    const Pack w = keep ? load(in + dim * kBlockRows) : Pack{};
    const Pack r = keep ? load(in + (dim + 1) * kBlockRows) : Pack{};
    out[dim * kHalves] = __builtin_convertvector(w, HalfFloats);
    out[(dim + 1) * kHalves] = __builtin_convertvector(r, HalfFloats);
    out[(dim + 2) * kHalves] = __builtin_convertvector(w - r, HalfFloats);
  }
}

// `totals` holds the gradient, then the loss, the magnitude and the activity. With `fetch_next`,
// the next tile is on its way to the cache while this one is summed.
template <class Formula>
ANYGLM_INLINE void add_rough_tile(const Floats* tile, int dim, float shift, const float* theta,
                                  Floats* totals, bool fetch_next) {
  Floats z[kRoughPacks], first[kRoughPacks];
  for (Floats& entry : z) entry = shift - Floats{};
  for (int j = 0; j < dim; ++j) {
    for (int p = 0; p < kRoughPacks; ++p) z[p] += tile[j * kRoughPacks + p] * theta[j];
  }
  for (int p = 0; p < kRoughPacks; ++p) first[p] = Formula::start(z[p]);
  const Floats* w = tile + dim * kRoughPacks;
  Floats loss = {}, magnitude = {}, activity = {};
  for (int p = 0; p < kRoughPacks; ++p) {
    const RoughTerms terms =
        Formula::terms({z[p], first[p], w[p], w[kRoughPacks + p], w[2 * kRoughPacks + p]});
    loss += terms.loss, magnitude += terms.magnitude, activity += terms.activity;
    first[p] = terms.first;
  }
  for (int j = 0; j < dim; ++j) {
    const Floats* x = tile + j * kRoughPacks;
    if (fetch_next) {
      for (int p = 0; p < kRoughPacks; p += 8 / kLanes)
        __builtin_prefetch(x + (dim + 3) * kRoughPacks + p);
    }
    Floats even = first[0] * x[0], odd = first[1] * x[1];
    for (int p = 2; p < kRoughPacks; p += 2)
      even += first[p] * x[p], odd += first[p + 1] * x[p + 1];
    totals[j] += even + odd;
  }
  totals[dim] += loss, totals[dim + 1] += magnitude, totals[dim + 2] += activity;
}

template <class Formula>
void rough_loss(const RoughTiles& rows, const Point* points, int count, float* scratch) {
  const int dim = rows.dim, width = dim + 3;
  Floats* const totals = reinterpret_cast<Floats*>(scratch);
  float* const thetas = reinterpret_cast<float*>(totals + width * count);
  for (int i = 0; i < width * count; ++i) totals[i] = Floats{};
  for (int k = 0; k < count; ++k) {
    for (int j = 0; j < dim; ++j) thetas[k * dim + j] = float(points[k].theta[j]);
  }
  const Floats* tile = reinterpret_cast<const Floats*>(rows.tiles);
  for (int done = 0; done < rows.count; done += kRoughRows, tile += width * kRoughPacks) {
    for (int k = 0; k < count; ++k) {
      add_rough_tile<Formula>(tile, dim, rows.shift, thetas + k * dim, totals + k * width,
                              k + 1 == count && done + kRoughRows < rows.count);
    }
  }
  for (int k = 0; k < count; ++k) {
    const Floats* total = totals + k * width;
    for (int j = 0; j < dim; ++j) points[k].gradient[j] += sum_at(total + j);
    points[k].sums->loss += sum_at(total + dim);
    points[k].sums->magnitude += sum_at(total + dim + 1);
    points[k].sums->activity += sum_at(total + dim + 2);
  }
}

}  // namespace
}  // namespace anyglm::kernel
