// The span of the rows so far. An anchor is a row that was outside the span of those before it.
//
// The span is kept in reduced echelon form: each anchor brings one pivot column, and within the
// span the other columns are x_j = sum_k x_pivot(k) F_kj. F has twice the usual precision, so that
// columns which repeat or add up are recognised however close together the anchors lie. The
// pivots are chosen again when a row dwarfs the earlier values of one.
#pragma once

#include <vector>

#include "anyglm/common/archive.hpp"
#include "anyglm/families/batch.hpp"
#include "anyglm/sets/twofold.hpp"

namespace anyglm {

class RowSpan {
 public:
  // A row is in the span if it is this close in each column, relative to the numbers there.
  static constexpr double kDependence = 1e-12;

  explicit RowSpan(Index dim);

  Index dim() const { return scales_.size(); }
  Index rank() const { return Index(pivots_.size()); }
  bool is_full() const { return rank() == dim(); }
  const std::vector<Index>& pivots() const { return pivots_; }
  RowsView anchors() const { return {anchors_.data(), rank(), dim()}; }
  // log |det| of the anchors' pivot columns.
  double log_determinant() const { return log_determinant_; }

  bool holds(const Batch& rows, Index i) const;
  // Makes row i an anchor unless the span holds it. True if the anchors or the pivots changed. All
  // or nothing.
  bool extend(const Batch& rows, Index i);

  // Takes a parameter that is zero off the pivots. Of all those with its predictors on the span,
  // this is the shortest once each column is divided by its scale.
  Vector shortest_like(const Vector& theta, const Vector& column_scales) const;

  void archive(Archive& archive);

 private:
  // A column that is no pivot, and how far a row is from the span there.
  struct Excess {
    double value, size;

    bool matters() const { return std::abs(value) > kDependence * size; }
  };
  void find_excess(const Batch& rows, Index i) const;
  bool dwarfs_a_pivot(const Batch& rows, Index i) const;
  bool add_anchor(const VectorView& row);
  void mark_pivot(Index column, double scale);

  std::vector<double> anchors_;
  std::vector<Index> pivots_, others_;
  std::vector<Index> anchor_of_;            // each column's k, or -1 if it is no pivot
  std::vector<std::vector<Twofold>> form_;  // F_kj, for every column j
  std::vector<double> pivot_scales_;        // each pivot's scale when it was chosen
  Vector scales_;  // each column's largest size, in the rows that changed the span
  double log_determinant_ = 0;
  mutable std::vector<Excess> excess_;  // by column
};

}  // namespace anyglm
