// Rows in their order of arrival, unmerged, because each has a weight of its own.
#pragma once

#include <algorithm>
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

  Batch between(Index begin, Index end) const {
    return {RowsView(features_.data() + begin * dim_, end - begin, dim_), responses_.data() + begin,
            exposures_.data() + begin};
  }

  // Each column is a row's features.
  Eigen::Map<const Matrix> features(Index begin, Index count) const {
    return {features_.data() + begin * dim_, dim_, count};
  }

  // A few rows at one parameter.
  struct Tile {
    Index begin;
    Eigen::Map<const Matrix> x;
    VectorView w, r;
    Vector z, mean, slope;

    Index size() const { return w.size(); }
    VectorView of(const std::vector<double>& per_row) const { return {&per_row[begin], size()}; }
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

  // The relative error of a sum of products over the rows, taken tile by tile.
  double sum_rounding() const { return kEpsilon * double(kTileRows + size() / kTileRows); }

  void archive(Archive& archive, const Family& family);

 private:
  Tile load(Index begin, Index count, const Family& family, const Vector& theta) const;

  Index dim_;
  std::vector<double> features_, exposures_, responses_;
};

// sum += the sum over the columns x of `columns` of weight x x'.
void add_weighted_squares(const ConstPanel& columns, const Vector& weights, Matrix& sum);

}  // namespace anyglm
