// The steps of a pass that read x, for rows stored by their nonzeros. A row with k of them costs
// k for its predictor and gradient, and k^2 for the Hessian. Only passes.cpp includes this.
#pragma once

#include "anyglm/kernel/tiles.hpp"

namespace anyglm::kernel {
namespace {

struct SparseRow {
  const int* columns;
  const double* values;
  int size;
};

// Calls visit(row, pack, lane) for the rows of the tile that lie in its span.
template <class Visit>
ANYGLM_INLINE void for_each_sparse_row(const Packs& tile, Visit visit) {
  const Nonzeros& x = tile.rows.sparse;
  const int first = tile.first * kLanes, last = first + tile.count * kLanes;
  const int end = last < tile.rows.end ? last : tile.rows.end;
  for (int i = first > tile.rows.begin ? first : tile.rows.begin; i < end; ++i) {
    const auto start = x.starts[i];
    visit(SparseRow{x.columns + start, x.values + start, int(x.starts[i + 1] - start)},
          unsigned(i - first) / kLanes, unsigned(i - first) % kLanes);
  }
}

// Sets each row's lane to value(row), and the other lanes to zero.
template <class Value>
ANYGLM_INLINE void map_sparse_rows(const Packs& tile, Pack* out, Value value) {
  for (int p = 0; p < tile.count; ++p) out[p] = Pack{};
  for_each_sparse_row(tile, [&](const SparseRow& x, int p, int lane) { out[p][lane] = value(x); });
}

[[gnu::noinline]] void sparse_predictors(const Packs& tile, const double* theta, Pack* z) {
  map_sparse_rows(tile, z, [&](const SparseRow& x) {
    double total = tile.rows.shift;
    for (int k = 0; k < x.size; ++k) total += x.values[k] * theta[x.columns[k]];
    return total;
  });
}

// The tile's sum is made apart, so that it is added to the result once, as for dense rows.
[[gnu::noinline]] void add_sparse_gradient(const Packs& tile, const Pack* first, double* gradient) {
  const int dim = tile.rows.sparse.dim;
  double total[kMaxColumns];
  for (int j = 0; j < dim; ++j) total[j] = 0;
  for_each_sparse_row(tile, [&](const SparseRow& x, int p, int lane) {
    for (int k = 0; k < x.size; ++k) total[x.columns[k]] += first[p][lane] * x.values[k];
  });
  for (int j = 0; j < dim; ++j) gradient[j] += total[j];
}

// Each row is added to the result by itself, and to both triangles.
[[gnu::noinline]] void add_sparse_hessian(const Packs& tile, const Pack* second, double* hessian) {
  const std::ptrdiff_t dim = tile.rows.sparse.dim;
  for_each_sparse_row(tile, [&](const SparseRow& x, int p, int lane) {
    const double weight = second[p][lane];
    for (int b = 0; b < x.size; ++b) {
      double* column = hessian + x.columns[b] * dim;
      for (int a = 0; a < x.size; ++a) column[x.columns[a]] += weight * (x.values[a] * x.values[b]);
    }
  });
}

}  // namespace
}  // namespace anyglm::kernel
