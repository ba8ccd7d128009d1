// The passes over the rows. They are compiled once per instruction set, so this interface is plain
// data: no Eigen object or standard template may cross it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace anyglm::kernel {

// Rows are stored in blocks of kBlockRows: each feature in turn, then the exposures w, then the
// responses. Unused rows of a block are zero. Blocks are aligned to kAlignment bytes.
// A row's loss is w m(z) - r z at z = x.theta + shift, but a square term stores y = r / w and its
// loss is w (z - y)^2 / 2.
inline constexpr int kBlockRows = 8;
inline constexpr int kAlignment = 64;
// A pass adds to its results once for each tile of this many rows.
inline constexpr int kTileRows = 128;

inline constexpr int kMaxColumns = 2048;

// Row i has values[k] in columns[k], which ascend, for starts[i] <= k < starts[i + 1].
struct Nonzeros {
  const std::int64_t* starts = nullptr;
  const int* columns = nullptr;
  const double* values = nullptr;
  int dim = 0;
};

// Sparse rows have `dim` 0: their blocks hold only the exposures and responses.
struct Rows {
  const double* blocks;
  int dim;
  int begin, end;
  double shift = 0;
  Nonzeros sparse = {};

  [[gnu::always_inline]] bool is_sparse() const { return sparse.starts; }
};

struct Sums {
  double loss = 0;
  // Sums of the absolute values of what went into the loss and into its derivative in z. Rounding
  // errors are bounded in terms of them.
  double magnitude = 0;
  double activity = 0;
};

// A parameter and where its results are added. `hessian`, or both derivatives, may be null.
struct Point {
  const double* theta;
  Sums* sums;
  double* gradient;
  double* hessian;
};

// A normal distribution around Point::theta with covariance root' root. `root` is lower triangular
// and column-major; `padding` is added to each row's standard deviation to cover rounding.
struct Spread {
  const double* root;
  double padding;
};

// A rough pass rounds each operation by at most kRoughUnit. At its computed predictors, its loss is
// then right to kRoughError of the magnitude, and each row's derivative to that of its activity.
inline constexpr double kRoughUnit = 0x1p-24, kRoughError = 64 * kRoughUnit;

// Rows in single precision, in whole tiles of dim + 3 columns whose layout is the variant's own.
struct RoughTiles {
  const float* tiles;
  int dim, count;
  float shift;
};

// The floats of aligned scratch that a rough pass needs for `count` points.
inline constexpr std::ptrdiff_t rough_scratch(std::ptrdiff_t dim, std::ptrdiff_t count) {
  return (dim + 3) * 17 * count;
}

// Symmetric tensors, as slabs whose columns are the pairs x_k x_l, k <= l, in that order and padded
// to `width`. Slab 0 is the third moment: its row i sums third x_i x_k x_l. The rest, if any, are
// the fourth: row i of slab 1 + j sums fourth x_i x_j x_k x_l. Each sum is kept times its factor,
// the number of orders of its indices, or zero where another entry stands for it.
inline constexpr int kSlabBand = 4;
struct Slab {
  int rows, first;  // a multiple of kSlabBand; and its first column, one of kBlockRows
  std::ptrdiff_t offset;
};
struct Moments {
  int dim, width;
  int row_stride;  // of vectors, which are zero from `dim` to at least dim + kBlockRows
  int slab_count;
  const Slab* slabs;
  const double* factors;
  double* sums;
};

struct MomentPasses {
  // `scratch` holds count (width + kBlockRows + row_stride) numbers.
  void (*add)(const Moments&, const double* rows, const double* third, const double* fourth,
              int count, double* scratch);
  // Writes T[y, y] and the pairs of y; and gives Q[y^4] from those pairs.
  void (*third)(const Moments&, const double* y, double* out, double* pairs);
  double (*fourth)(const Moments&, const double* y, const double* pairs);
};

// The passes of one term. All but `loss` may be null.
struct Passes {
  // Adds `scale` times the loss and its derivatives at each point, in one sweep.
  void (*loss)(const Rows&, double scale, const Point* points, int count);

  // The loss and gradient in single precision.
  void (*rough_loss)(const RoughTiles&, const Point* points, int count, float* scratch);

  // Adds sum k x x', where k u^2 / 2 is below the row's loss less its tangent at theta, for all
  // |u| <= reach ||x|| with |x.theta + u| <= radius ||x||, and |u| <= ||root x|| if there is a
  // root.
  void (*curvature_floor)(const Rows&, const double* theta, double radius, double reach,
                          const Spread&, double* hessian);

  // As `loss` with m(z) replaced by M(z, q) >= E m(z + sqrt(q) N(0, 1)), q = x' root' root x.
  // The Hessian's weights are 2 w dM/dq. Returns the leverage, the sum of q times those weights.
  double (*smoothed_loss)(const Rows&, const Spread&, const Point&);
};

// C -= A B. A is rows x depth and B depth x columns; each matrix has its columns a stride apart.
struct Product {
  int rows, columns, depth;
  const double *a, *b;
  double* c;
  std::ptrdiff_t a_stride, b_stride, c_stride;
};

// Column-major, with its columns a stride apart.
struct SmallMatrix {
  const double* entries;
  int rows, columns, stride;
};

struct Table {
  const char* name;
  Passes logistic, square, exponential;
  MomentPasses moments;

  // Writes rows into the tiles of their chunk, and blanks the rest of the last tile.
  void (*convert)(const Rows&, float* tiles);

  // The two halves of a pass, for formulas that live elsewhere. Their arrays are indexed by row and
  // cover whole blocks. `predict` writes z, and q if `spread` is given; `accumulate` adds
  // sum first x and sum second x x'.
  void (*predict)(const Rows&, const double* theta, const Spread* spread, double* z, double* q);
  void (*accumulate)(const Rows&, const double* first, const double* second, double* gradient,
                     double* hessian);

  void (*subtract_product)(const Product&);
  // v becomes (L D L')^-1 v. `factor` has L below its diagonal and L' above; `reciprocals` is 1/D.
  void (*solve_factored)(const double* factor, const double* reciprocals, int dim, double* v);
  // Writes A v for each of `count` vectors, which follow one another, as their images do.
  void (*multiply)(const SmallMatrix&, const double* v, int count, double* out);
  // For whole blocks of positive numbers.
  void (*logarithms)(const double* x, int count, double* out);
};

}  // namespace anyglm::kernel
