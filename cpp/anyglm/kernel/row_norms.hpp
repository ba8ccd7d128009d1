// Each row's ||x||, and its variance ||root x||^2 under a normal distribution.
// Only passes.cpp includes this.
#pragma once

#include "anyglm/kernel/sparse_tiles.hpp"

namespace anyglm::kernel {
namespace {

void norms(const Packs& tile, Pack* out) {
  if (tile.rows.is_sparse()) {
    map_sparse_rows(tile, out, [](const SparseRow& x) {
      double total = 0;
      for (int k = 0; k < x.size; ++k) total += x.values[k] * x.values[k];
      return __builtin_sqrt(total);
    });
    return;
  }
  for (int p = 0; p < tile.count; ++p) {
    const double* pack = tile.at(p);
    Pack total = {};
    for (int j = 0; j < tile.rows.dim; ++j) total += column(pack, j) * column(pack, j);
    out[p] = sqrt(total);
  }
}

ANYGLM_INLINE Pack padded(Pack variance, const Spread& spread) {
  const Pack deviation = sqrt(variance) + spread.padding;
  return deviation * deviation;
}

// Adds the squares of entries i to i + kHeight of root x, for kPacks packs from the p-th on.
template <int kHeight, int kPacks>
ANYGLM_INLINE void add_image_block(const Packs& tile, const double* root, int i, int p,
                                   Pack* total) {
  const std::ptrdiff_t dim = tile.rows.dim;
  const double* at[kPacks];
  for (int b = 0; b < kPacks; ++b) at[b] = tile.at(p + b);
  Pack image[kHeight][kPacks] = {};
  for (int j = 0; j < i + kHeight; ++j) {
    for (int b = 0; b < kPacks; ++b) {
      const Pack x = column(at[b], j);
      for (int a = 0; a < kHeight; ++a) image[a][b] += x * root[j * dim + i + a];
    }
  }
  for (int a = 0; a < kHeight; ++a) {
    for (int b = 0; b < kPacks; ++b) total[p + b] += image[a][b] * image[a][b];
  }
}

template <int kHeight>
ANYGLM_INLINE void add_image_band(const Packs& tile, const double* root, int i, Pack* total) {
  int p = 0;
  for (; p + 4 <= tile.count; p += 4) add_image_block<kHeight, 4>(tile, root, i, p, total);
  for (; p < tile.count; ++p) add_image_block<kHeight, 1>(tile, root, i, p, total);
}

// One row, whose k-th entry is value(k) in column at(k). The lanes run down the root's columns.
template <class At, class Value>
ANYGLM_INLINE double squared_image(const double* root, std::ptrdiff_t dim, int size, At at,
                                   Value value) {
  double total = 0;
  int i = 0;
  for (; i < dim % kLanes; ++i) {
    double image = 0;
    for (int k = 0; k < size && at(k) <= i; ++k) image += value(k) * root[at(k) * dim + i];
    total += image * image;
  }
  Pack squares = {};
  for (; (dim - i) % (4 * kLanes) != 0; i += kLanes) {
    Pack image = {};
    for (int k = 0; k < size && at(k) < i + kLanes; ++k)
      image += value(k) * load(root + at(k) * dim + i);
    squares += image * image;
  }
  for (; i < dim; i += 4 * kLanes) {
    Pack image[4] = {};
    for (int k = 0; k < size && at(k) < i + 4 * kLanes; ++k) {
      for (int a = 0; a < 4; ++a) image[a] += value(k) * load(root + at(k) * dim + i + a * kLanes);
    }
    squares +=
        (image[0] * image[0] + image[1] * image[1]) + (image[2] * image[2] + image[3] * image[3]);
  }
  return total + sum(squares);
}

void variances(const Packs& tile, const Spread& spread, Pack* q) {
  constexpr int kHeight = kLanes == 8 ? 5 : 2;  // the sums must fit the registers
  const Rows& rows = tile.rows;
  if (rows.is_sparse()) {
    map_sparse_rows(tile, q, [&](const SparseRow& x) {
      return squared_image(
          spread.root, rows.sparse.dim, x.size, [&](int k) { return x.columns[k]; },
          [&](int k) { return x.values[k]; });
    });
  } else if (rows.end - rows.begin == 1 && rows.dim >= 2 * kLanes) {
    const double* x = tile.at(0) + rows.begin % kLanes;
    q[0] = broadcast(squared_image(
        spread.root, rows.dim, rows.dim, [](int k) { return k; },
        [&](int k) { return x[k * kBlockRows]; }));
  } else {
    for (int p = 0; p < tile.count; ++p) q[p] = Pack{};
    int i = 0;
    for (; i < rows.dim % kHeight; ++i) add_image_band<1>(tile, spread.root, i, q);
    for (; i < rows.dim; i += kHeight) add_image_band<kHeight>(tile, spread.root, i, q);
  }
  for (int p = 0; p < tile.count; ++p) q[p] = padded(q[p], spread);
}

}  // namespace
}  // namespace anyglm::kernel
