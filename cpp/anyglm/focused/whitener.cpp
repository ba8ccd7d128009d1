#include "anyglm/focused/whitener.hpp"

#include <Eigen/Cholesky>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"

namespace anyglm {

std::optional<Whitener> Whitener::of(const Matrix& matrix) {
  const Index d = matrix.rows();
  poll_interrupt(d * d * d);
  const Eigen::LLT<Matrix> cholesky(matrix);
  if (cholesky.info() != Eigen::Success) return std::nullopt;
  Matrix map = Matrix::Identity(d, d);
  cholesky.matrixL().solveInPlace(map);
  // Row j of C has the norm sqrt(M_jj).
  const double condition = map.colwise().norm().dot(matrix.diagonal().cwiseSqrt());
  if (!std::isfinite(condition)) return std::nullopt;
  return Whitener{std::move(map), condition};
}

void Whitener::apply(const Batch& rows, Matrix& whitened) const {
  whitened.setZero(rows.dim(), rows.size());
  if (!rows.is_sparse()) return subtract_product(Matrix(-map), columns_of(rows), whitened);
  for (Index i = 0; i < rows.size(); ++i)
    rows.for_each_entry(i, [&](Index j, double x) { whitened.col(i) += x * map.col(j); });
}

Matrix sandwich(const Matrix& map, const Matrix& m) {
  Matrix half = Matrix::Zero(m.rows(), m.cols()), whole = half;
  subtract_product(map, m, half);
  subtract_product(half, Matrix(map.transpose()), whole);
  poll_interrupt(m.size() * m.rows());
  return whole;
}

WhitenedLengths::WhitenedLengths(const Whitener& whitener, const RowLog& rows)
    : whitener_(whitener) {
  if (!rows.is_sparse()) return;
  gram_.setZero(rows.dim(), rows.dim());
  subtract_product(Matrix(-whitener.map.transpose()), whitener.map, gram_);
  column_norms_ = gram_.diagonal().cwiseSqrt() * (1 + margin::kAnyDot);
}

Vector WhitenedLengths::of(const Batch& rows) {
  if (!rows.is_sparse()) {
    whitener_.apply(rows, whitened_);
    return whitened_.colwise().norm();
  }
  Vector lengths(rows.size());
  for (Index i = 0; i < rows.size(); ++i) {
    double total = 0;
    rows.for_each_entry(i, [&](Index j, double x) {
      double image = 0;
      rows.for_each_entry(i, [&](Index k, double y) { image += gram_(k, j) * y; });
      total += x * image;
    });
    // Three sums of at most d terms each lie behind it.
    lengths[i] = std::sqrt(total + 4 * margin::dot(rows.dim()) * square(spread(rows, i)));
  }
  return lengths;
}

}  // namespace anyglm
