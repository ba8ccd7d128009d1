#include "anyglm/linalg/row_space.hpp"

#include <cmath>

namespace anyglm {

Matrix row_space_basis(const Matrix& gram) {
  const Index dim = gram.rows();
  // Cholesky with pivoting. `left` is the part of each diagonal entry not yet explained.
  Matrix basis(dim, dim);
  Vector left = gram.diagonal();
  Index rank = 0;
  for (; rank < dim; ++rank) {
    Index pivot;
    const double share = (left.array() / (gram.diagonal().array() + 1e-300)).maxCoeff(&pivot);
    if (!(share > 1e-14 * double(dim + 10))) break;
    basis.col(rank) =
        gram.col(pivot) - basis.leftCols(rank) * basis.row(pivot).head(rank).transpose();
    basis.col(rank) /= std::sqrt(left[pivot]);
    left -= basis.col(rank).cwiseAbs2();
    left[pivot] = 0;
  }
  if (rank == dim) return Matrix::Identity(dim, dim);
  for (Index k = 0; k < rank; ++k) {
    for (int sweep = 0; sweep < 3; ++sweep) {  // Gram-Schmidt, repeated for columns of unlike scale
      for (Index j = 0; j < k; ++j) basis.col(k) -= basis.col(j).dot(basis.col(k)) * basis.col(j);
      basis.col(k).normalize();
    }
  }
  return basis.leftCols(rank);
}

}  // namespace anyglm
