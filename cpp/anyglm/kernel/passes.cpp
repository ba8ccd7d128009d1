// The passes over the rows, compiled once for each ANYGLM_VARIANT. A pass takes a tile of rows that
// fits the first-level cache and makes its predictors, their terms, then sum first x and
// sum second x x'. For d = 2 all three steps are fused and the sums stay in registers.
#include "anyglm/kernel/kernel.hpp"
#include "anyglm/kernel/moments.hpp"
#include "anyglm/kernel/products.hpp"
#include "anyglm/kernel/rough_pass.hpp"
#include "anyglm/kernel/row_norms.hpp"
#include "anyglm/kernel/row_terms.hpp"
#include "anyglm/kernel/small_products.hpp"
#include "anyglm/kernel/sparse_tiles.hpp"
#include "anyglm/kernel/substitution.hpp"

namespace anyglm::kernel {
namespace {

// Blanks the lanes outside [begin, end), which only the first and last packs have.
ANYGLM_INLINE RowInput within_range(RowInput row, const Rows& rows, int pack) {
  const int start = pack * kLanes;
  if (__builtin_expect(start >= rows.begin && start + kLanes <= rows.end, 1)) return row;
  constexpr double kOffsets[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const Pack index = load(kOffsets) + double(start);
  const auto keep = (index - (rows.begin - 0.5)) * (index - (rows.end - 0.5)) < 0.0;
  return {keep ? row.z : Pack{}, keep ? row.start : Pack{}, keep ? row.w : Pack{},
          keep ? row.r : Pack{}, keep ? row.extra : Pack{}};
}

ANYGLM_INLINE void predictors(const Packs& tile, const double* theta, Pack* z) {
  if (tile.rows.is_sparse()) return sparse_predictors(tile, theta, z);
  const int dim = tile.rows.dim;
  int p = 0;
  for (; p + 8 <= tile.count; p += 8) {
    Pack total[8];
    for (Pack& entry : total) entry = broadcast(tile.rows.shift);
    for (int j = 0; j < dim; ++j) {
      for (int k = 0; k < 8; ++k) total[k] += column(tile.at(p + k), j) * theta[j];
    }
    for (int k = 0; k < 8; ++k) z[p + k] = total[k];
  }
  for (; p < tile.count; ++p) {
    Pack total = broadcast(tile.rows.shift);
    for (int j = 0; j < dim; ++j) total += column(tile.at(p), j) * theta[j];
    z[p] = total;
  }
}

template <Extra kExtra>
ANYGLM_INLINE Pack plane_extra(Pack x0, Pack x1, const Spread* spread) {
  if constexpr (kExtra == Extra::kVariance) {
    const Pack first = x0 * spread->root[0], second = x0 * spread->root[1] + x1 * spread->root[3];
    return padded(first * first + second * second, *spread);
  }
  return Pack{};
}

template <int kColumns>
ANYGLM_INLINE void add_gradient_block(const Packs& tile, const Pack* first, int j,
                                      double* gradient) {
  Pack total[kColumns] = {};
  for (int p = 0; p < tile.count; ++p) {
    for (int k = 0; k < kColumns; ++k) total[k] += first[p] * column(tile.at(p), j + k);
  }
  for (int k = 0; k < kColumns; ++k) gradient[j + k] += sum(total[k]);
}

void add_gradient(const Packs& tile, const Pack* first, double* gradient) {
  if (tile.rows.is_sparse()) return add_sparse_gradient(tile, first, gradient);
  const int dim = tile.rows.dim;
  int j = 0;
  for (; j + 10 <= dim; j += 10) add_gradient_block<10>(tile, first, j, gradient);
  for (; j + 4 <= dim; j += 4) add_gradient_block<4>(tile, first, j, gradient);
  for (; j < dim; ++j) add_gradient_block<1>(tile, first, j, gradient);
}

// The rows of a tile with their weights in the Hessian.
struct WeightedPacks {
  const double* at[kTilePacks];
  const Pack* weight;
  int count, dim;
};

// A block on the diagonal leaves out its upper triangle.
template <int kHeight, int kWidth, bool kOnDiagonal = false>
ANYGLM_INLINE void add_hessian_block(const WeightedPacks& tile, int i, int j, double* hessian) {
  Pack total[kHeight][kWidth] = {};
  for (int p = 0; p < tile.count; ++p) {
    const double *left = tile.at[p] + i * kBlockRows, *right = tile.at[p] + j * kBlockRows;
    for (int b = 0; b < kWidth; ++b) {
      const Pack weighted = tile.weight[p] * column(kOnDiagonal ? left : right, b);
      for (int a = kOnDiagonal ? b : 0; a < kHeight; ++a) total[a][b] += weighted * column(left, a);
    }
  }
  for (int b = 0; b < kWidth; ++b) {
    for (int a = kOnDiagonal ? b : 0; a < kHeight; ++a)
      hessian[(j + b) * tile.dim + i + a] += sum(total[a][b]);
  }
}

// Rows i to i + kHeight of the lower triangle, for i a multiple of 4.
template <int kHeight>
ANYGLM_INLINE void add_hessian_band(const WeightedPacks& tile, int i, double* hessian) {
  constexpr int kWidth = kLanes == 8 || kHeight <= 2 ? 4 : 2;  // the sums must fit the registers
  for (int j = 0; j < i; j += kWidth) add_hessian_block<kHeight, kWidth>(tile, i, j, hessian);
  add_hessian_block<kHeight, kHeight, true>(tile, i, i, hessian);
}

// Only the lower triangle is right until `mirror` has run.
void add_hessian(const Packs& packs, const Pack* second, double* hessian) {
  if (packs.rows.is_sparse()) return add_sparse_hessian(packs, second, hessian);
  WeightedPacks tile;
  tile.weight = second, tile.count = packs.count, tile.dim = packs.rows.dim;
  for (int p = 0; p < tile.count; ++p) tile.at[p] = packs.at(p);
  int i = 0;
  for (; i + 4 <= tile.dim; i += 4) add_hessian_band<4>(tile, i, hessian);
  if (tile.dim - i == 3) add_hessian_band<3>(tile, i, hessian);
  if (tile.dim - i == 2) add_hessian_band<2>(tile, i, hessian);
  if (tile.dim - i == 1) add_hessian_band<1>(tile, i, hessian);
}

void mirror(double* hessian, int dim) {
  if (!hessian) return;
  for (int j = 0; j < dim; ++j) {
    for (int i = j + 1; i < dim; ++i) hessian[i * dim + j] = hessian[j * dim + i];
  }
}

struct PackSums {
  Pack loss = {}, magnitude = {}, activity = {};
  Pack leverages = {};

  template <Extra kExtra>
  ANYGLM_INLINE void add(const RowInput& row, const RowTerms& terms) {
    loss += terms.loss, magnitude += terms.magnitude, activity += terms.activity;
    if constexpr (kExtra == Extra::kVariance) leverages += terms.second * row.extra;
  }

  template <Extra kExtra>
  ANYGLM_INLINE void flush(double scale, Sums* sums, double& leverage) const {
    sums->loss += scale * sum(loss);
    sums->magnitude += scale * sum(magnitude);
    sums->activity += scale * sum(activity);
    if constexpr (kExtra == Extra::kVariance) leverage += sum(leverages);
  }
};

bool has_next(const Packs& tile) { return (tile.first + 2 * kTilePacks) * kLanes <= tile.rows.end; }

// Asks for the p-th part of the next tile, while the arithmetic keeps the processor busy.
ANYGLM_INLINE void fetch_ahead(const Packs& tile, int p) {
  const std::ptrdiff_t width = tile.rows.dim + 2;
  const double* ahead = tile.at(0) + (kTileRows + p * kLanes) * width;
  for (std::ptrdiff_t i = 0; i < kLanes * width; i += 8) __builtin_prefetch(ahead + i);
}

// A formula is one long chain of dependent operations, longer than the processor looks ahead. So it
// runs in two loops: the exponential that starts it, then the rest.
template <class Formula>
void sweep_tile(const Formula& formula, const Packs& tile, double scale, const Spread* spread,
                const Point& point, bool fetch_next, double& leverage) {
  const int dim = tile.rows.dim;
  Pack z[kTilePacks], first[kTilePacks], second[kTilePacks];
  predictors(tile, point.theta, z);
  if constexpr (Formula::kExtra == Extra::kVariance) variances(tile, *spread, second);
  for (int p = 0; p < tile.count; ++p) first[p] = Formula::start(z[p]);
  PackSums sums;
  for (int p = 0; p < tile.count; ++p) {
    const double* pack = tile.at(p);
    if (fetch_next) fetch_ahead(tile, p);
    const Pack extra = Formula::kExtra == Extra::kNothing ? Pack{} : second[p];
    const RowInput row =
        within_range({z[p], first[p], column(pack, dim), column(pack, dim + 1), extra}, tile.rows,
                     tile.first + p);
    const RowTerms terms = formula(row);
    sums.add<Formula::kExtra>(row, terms);
    first[p] = scale * terms.first, second[p] = scale * terms.second;
  }
  sums.flush<Formula::kExtra>(scale, point.sums, leverage);
  if (point.gradient) add_gradient(tile, first, point.gradient);
  if (point.hessian) add_hessian(tile, second, point.hessian);
}

template <bool kDerivatives, class Formula>
void sweep_plane(const Formula& formula, const Rows& rows, double scale, const Spread* spread,
                 const Point& point, double& leverage) {
  const double theta0 = point.theta[0], theta1 = point.theta[1];
  PackSums sums;
  Pack g0 = {}, g1 = {}, h00 = {}, h01 = {}, h11 = {};
  const Packs all = all_packs(rows);
  for (int done = 0; done < all.count; done += kTilePacks) {
    const int count = all.count - done < kTilePacks ? all.count - done : kTilePacks;
    Pack z[kTilePacks], started[kTilePacks];
    for (int p = 0; p < count; ++p) {
      const double* pack = all.at(done + p);
      z[p] = column(pack, 0) * theta0 + column(pack, 1) * theta1 + rows.shift;
      started[p] = Formula::start(z[p]);
    }
    for (int p = 0; p < count; ++p) {
      const double* pack = all.at(done + p);
      const Pack x0 = column(pack, 0), x1 = column(pack, 1);
      const RowInput row = within_range({z[p], started[p], column(pack, 2), column(pack, 3),
                                         plane_extra<Formula::kExtra>(x0, x1, spread)},
                                        rows, all.first + done + p);
      const RowTerms terms = formula(row);
      sums.add<Formula::kExtra>(row, terms);
      if constexpr (kDerivatives) {
        g0 += terms.first * x0, g1 += terms.first * x1;
        const Pack weighted = terms.second * x0;
        h00 += weighted * x0, h01 += weighted * x1, h11 += terms.second * x1 * x1;
      }
    }
  }
  sums.flush<Formula::kExtra>(scale, point.sums, leverage);
  if (double* g = point.gradient) g[0] += scale * sum(g0), g[1] += scale * sum(g1);
  if (double* h = point.hessian) {
    h[0] += scale * sum(h00), h[3] += scale * sum(h11);
    h[2] = h[1] += scale * sum(h01);
  }
}

template <class Formula>
double sweep(const Formula& formula, const Rows& rows, double scale, const Spread* spread,
             const Point* points, int count) {
  double leverage = 0;
  const Point* const end = points + count;
  if (rows.dim == 2) {
    for (const Point* point = points; point != end; ++point) {
      if (point->gradient || point->hessian) {
        sweep_plane<true>(formula, rows, scale, spread, *point, leverage);
      } else {
        sweep_plane<false>(formula, rows, scale, spread, *point, leverage);
      }
    }
    return leverage;
  }
  for_each_tile(rows, [&](const Packs& tile) {
    for (const Point* point = points; point != end; ++point) {
      sweep_tile(formula, tile, scale, spread, *point, point + 1 == end && has_next(tile),
                 leverage);
    }
  });
  for (const Point* point = points; point != end; ++point) mirror(point->hessian, rows.dim);
  return leverage;
}

template <class Formula>
void loss(const Rows& rows, double scale, const Point* points, int count) {
  sweep(Formula(), rows, scale, nullptr, points, count);
}

template <class Formula>
void curvature_floor(const Rows& rows, const double* theta, double radius, double reach,
                     const Spread& spread, double* hessian) {
  for_each_tile(rows, [&](const Packs& tile) {
    Pack z[kTilePacks], started[kTilePacks], lengths[kTilePacks], second[kTilePacks];
    predictors(tile, theta, z);
    norms(tile, lengths);
    if (spread.root) variances(tile, spread, second);
    for (int p = 0; p < tile.count; ++p) started[p] = Formula::start(z[p]);
    for (int p = 0; p < tile.count; ++p) {
      const RowInput row =
          within_range({z[p], started[p], column(tile.at(p), rows.dim), Pack{}, lengths[p]}, rows,
                       tile.first + p);
      const Pack most = spread.root ? min(reach * row.extra, sqrt(second[p])) : reach * row.extra;
      const Pack edge = radius * row.extra + __builtin_fabs(rows.shift);
      // A longer interval is safe, and keeps the quotient from cancelling.
      const auto room = [&](Pack to_edge) {
        return max(min(most, to_edge) * (1 + 1e-9), broadcast(1e-3));
      };
      const Pack least = Formula::least(row.z, row.start, room(edge + row.z), room(edge - row.z));
      second[p] = row.w * max((2 - 1e-5) * least, Pack{});
    }
    add_hessian(tile, second, hessian);
  });
  mirror(hessian, rows.dim);
}

template <class Formula>
double smoothed_loss(const Rows& rows, const Spread& spread, const Point& point) {
  return sweep(Formula(), rows, 1, &spread, &point, 1);
}

void predict(const Rows& rows, const double* theta, const Spread* spread, double* z, double* q) {
  for_each_tile(rows, [&](const Packs& tile) {
    Pack values[kTilePacks];
    predictors(tile, theta, values);
    for (int p = 0; p < tile.count; ++p) store(z + (tile.first + p) * kLanes, values[p]);
    if (!spread) return;
    variances(tile, *spread, values);
    for (int p = 0; p < tile.count; ++p) store(q + (tile.first + p) * kLanes, values[p]);
  });
}

void accumulate(const Rows& rows, const double* first, const double* second, double* gradient,
                double* hessian) {
  for_each_tile(rows, [&](const Packs& tile) {
    Pack weights[kTilePacks];
    const auto gather = [&](const double* values) {
      for (int p = 0; p < tile.count; ++p) weights[p] = load(values + (tile.first + p) * kLanes);
      return weights;
    };
    if (gradient) add_gradient(tile, gather(first), gradient);
    if (hessian) add_hessian(tile, gather(second), hessian);
  });
  mirror(hessian, rows.dim);
}

void logarithms(const double* x, int count, double* out) {
  for (int i = 0; i < count; i += kLanes) store(out + i, log(load(x + i)));
}

}  // namespace

#define ANYGLM_QUOTE(name) #name
#define ANYGLM_NAME(name) ANYGLM_QUOTE(name)
extern const Table ANYGLM_VARIANT = {
    ANYGLM_NAME(ANYGLM_VARIANT),
    {loss<LogisticLoss>, rough_loss<RoughLogistic>, curvature_floor<LogisticFloor>,
     smoothed_loss<LogisticSmoothed>},
    {loss<SquareLoss>, nullptr, nullptr, nullptr},
    {loss<ExponentialLoss>, rough_loss<RoughExponential>, curvature_floor<ExponentialFloor>,
     smoothed_loss<ExponentialSmoothed>},
    {add_moments, apply_third_moment, apply_fourth_moment},
    convert_rows,
    predict,
    accumulate,
    subtract_product,
    solve_factored,
    multiply_small<>,
    logarithms};

}  // namespace anyglm::kernel
