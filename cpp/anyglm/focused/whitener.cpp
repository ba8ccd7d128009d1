#include "anyglm/focused/whitener.hpp"

#include <Eigen/Cholesky>

#include "anyglm/common/interrupt.hpp"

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

void Whitener::apply(const ConstPanel& columns, Matrix& whitened) const {
  whitened.setZero(columns.rows(), columns.cols());
  subtract_product(Matrix(-map), columns, whitened);
}

}  // namespace anyglm
