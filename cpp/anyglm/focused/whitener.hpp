// Coordinates in which a positive definite matrix is the identity.
#pragma once

#include <optional>

#include "anyglm/focused/row_log.hpp"

namespace anyglm {

struct Whitener {
  Matrix map;  // W, the inverse of the Cholesky factor C, so that W M W' = I
  // At least the norm of |W| |C|, which multiplies roundings in these coordinates.
  double condition;

  // Nothing if the matrix is not positive definite, or not finite.
  static std::optional<Whitener> of(const Matrix& matrix);

  // Column i is W times row i. It does not depend on the other rows, to the last bit.
  void apply(const Batch& rows, Matrix& whitened) const;

  Vector solve(const Vector& vector) const { return map.transpose() * (map * vector); }
};

// map m map'
Matrix sandwich(const Matrix& map, const Matrix& m);

// ||W x|| for many rows. A sparse row with k nonzeros costs k^2, through W'W.
class WhitenedLengths {
 public:
  WhitenedLengths(const Whitener& whitener, const RowLog& rows);

  // A sparse row's is rounded up. A dense row's is as exact as W x, which `whitened` then holds.
  Vector of(const Batch& rows);
  const Matrix& whitened() const { return whitened_; }

  // At least || |W| |x| ||, for a sparse row.
  double spread(const Batch& rows, Index i) const {
    double total = 0;
    rows.for_each_entry(i, [&](Index j, double x) { total += std::abs(x) * column_norms_[j]; });
    return total;
  }

 private:
  const Whitener& whitener_;
  Matrix gram_, whitened_;
  Vector column_norms_;
};

}  // namespace anyglm
