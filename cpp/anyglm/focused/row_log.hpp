// Rows in their order of arrival, unmerged, because each has a weight of its own. They are kept
// by their nonzeros if the first came so.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "anyglm/common/archive.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/families/batch.hpp"
#include "anyglm/linalg/blocked.hpp"

namespace anyglm {

class RowLog {
 public:
  static constexpr Index kTileRows = 256;

  explicit RowLog(Index dim) : dim_(dim) {}

  Index dim() const { return dim_; }
  Index size() const { return Index(responses_.size()); }

  // Adds the checked rows that have exposure, all or none.
  void append(const Batch& batch);

  bool is_sparse() const { return is_sparse_; }

  // Good until the next rows are added.
  Batch between(Index begin, Index end) const;

  // A few rows at one parameter.
  struct Tile {
    Index begin;
    Batch rows;
    VectorView w, r;
    Vector z, mean, slope;

    Index size() const { return w.size(); }
    VectorView of(const std::vector<double>& per_row) const { return {&per_row[begin], size()}; }

    // Each row's x.v.
    Vector times(const Vector& v) const;
    // These add the sum over the rows of weight x, and of weight x x'.
    void add_sum(const Vector& weights, Vector& sum) const;
    void add_squares(const Vector& weights, Matrix& sum) const;
  };

  // Visits the rows from `begin` to `end`. `work` is about the multiplications of a visit, a row.
  template <class Visit>
  void for_each_tile(Index begin, Index end, const Family& family, const Vector& theta, Index work,
                     Visit visit) const {
    for (; begin < end; begin += kTileRows) {
      const Tile tile = load(begin, std::min(kTileRows, end - begin), family, theta);
      visit(tile);
      poll_interrupt(tile.size() * work);
    }
  }

  // The relative error of a sum of products over the rows, taken tile by tile if they are dense.
  double sum_rounding() const {
    return kEpsilon * double(kTileRows + (is_sparse_ ? size() : size() / kTileRows));
  }

  void archive(Archive& archive, const Family& family);

 private:
  void add(const Batch& batch);
  Tile load(Index begin, Index count, const Family& family, const Vector& theta) const;

  Index dim_;
  std::vector<double> features_, exposures_, responses_;
  bool is_sparse_ = false;
  SparseTable nonzeros_;  // in place of `features_`
  mutable std::optional<SparseReader> reader_;
};

// Dense rows as the columns of a matrix.
inline Eigen::Map<const Matrix> columns_of(const Batch& rows) {
  return {rows.x(0).data(), rows.dim(), rows.size()};
}

// sum += the sum over the columns x of `columns` of weight x x'.
void add_weighted_squares(const ConstPanel& columns, const Vector& weights, Matrix& sum);

}  // namespace anyglm
