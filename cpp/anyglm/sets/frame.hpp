// Coordinates u = T x for the rows' span, in which the rows are well conditioned whatever the units
// and origins of the columns. A parameter phi there is theta = T' phi, so u.phi = x.theta.
//
// T reads only the pivot columns, and is triangular on them. For dense rows it whitens: the mean of
// u u' over the stored rows is I. To keep rows sparse it only scales a column, unless the columns
// with fewer entries nearly explain it. A coordinate in which large terms cancel is summed in
// twofold precision.
#pragma once

#include <optional>

#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/sets/row_span.hpp"

namespace anyglm {

// Rows in a frame, in its layout.
class FramedRows {
 public:
  // Good until the next rows are put here.
  Batch rows() const { return features().with(responses_.data(), exposures_.data()); }

 private:
  friend class Frame;
  Batch features() const;

  Matrix dense_;  // a column for each row
  SparseTable sparse_;
  Vector responses_, exposures_;
  std::optional<SparseReader> reader_;
};

class Frame {
 public:
  // Reads no column: every row is (0). It is the frame of an empty span.
  explicit Frame(Index columns);
  // The span must be that of these rows.
  Frame(const RowSpan& span, const Likelihood& rows);

  Index dim() const { return negated_.rows(); }
  double log_determinant() const { return log_determinant_; }
  // At least ||phi|| over the root mean square of the predictors of the rows that it was made from.
  double stretch() const { return stretch_; }

  // A row's image does not depend on the others, to the last bit.
  void apply(const Batch& rows, FramedRows& images) const;
  RowMatrix apply(const RowsView& rows) const;
  Likelihood apply(const Likelihood& rows) const;

  Vector parameter(const Vector& phi) const { return -(negated_.transpose() * phi); }

  void archive(Archive& archive, Index rank);

 private:
  struct Entry {
    Index row;
    double value;
  };

  template <class Rows>
  void apply_to(const Rows& rows, Index begin, Index count, FramedRows& images) const;
  template <class Visit>
  void for_each_tile(const RowStore& rows, Visit visit) const;
  Matrix mean_square(const Likelihood& rows) const;
  bool whiten(const Matrix& squares);
  void list_careful_entries();

  Matrix negated_;  // -T
  bool sparse_ = false;
  Vector careful_;                             // 1 for each coordinate that is summed twofold
  std::vector<std::vector<Entry>> by_column_;  // the nonzeros of T in those coordinates
  double log_determinant_ = 0, stretch_ = 1;

  // Between rows these are zero and empty.
  mutable std::vector<Twofold> sums_;
  mutable std::vector<char> is_touched_;
  mutable std::vector<Index> touched_;
  mutable Matrix tile_;
};

}  // namespace anyglm
