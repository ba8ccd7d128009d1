#include "anyglm/linalg/row_space.hpp"

#include <algorithm>
#include <cmath>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/linalg/blocked.hpp"

namespace anyglm {
namespace {

// Columns are made a panel at a time, so that most of the work is matrix products.
constexpr Index kPanelWidth = 24;

// Cholesky with pivoting, until nothing is left but rounding. Returns the number of columns.
Index pivoted_factor(const Matrix& gram, Matrix& factor) {
  const Index dim = gram.rows();
  Matrix rest = gram;             // less the finished panels
  Vector left = gram.diagonal();  // the part of each diagonal entry not yet explained
  for (Index rank = 0; rank < dim; ++rank) {
    Index pivot;
    const double share = (left.array() / (gram.diagonal().array() + 1e-300)).maxCoeff(&pivot);
    if (!(share > 1e-14 * double(dim + 10))) return rank;
    const Index width = rank % kPanelWidth;
    if (width == 0 && rank > 0) {
      poll_interrupt(gram.size() * kPanelWidth);
      const auto finished = factor.middleCols(rank - kPanelWidth, kPanelWidth);
      subtract_product(finished, Matrix(finished.transpose()), rest);
    }
    const auto panel = factor.middleCols(rank - width, width);
    factor.col(rank) = rest.col(pivot) - panel * panel.row(pivot).transpose();
    factor.col(rank) /= std::sqrt(left[pivot]);
    left -= factor.col(rank).cwiseAbs2();
    left[pivot] = 0;
  }
  return dim;
}

// Gram-Schmidt, repeated for columns of unlike scale.
void orthonormalize(Panel panel) {
  for (Index k = 0; k < panel.cols(); ++k) {
    for (int sweep = 0; sweep < 3; ++sweep) {
      for (Index j = 0; j < k; ++j) panel.col(k) -= panel.col(j).dot(panel.col(k)) * panel.col(j);
      panel.col(k).normalize();
    }
  }
}

}  // namespace

Matrix row_space_basis(const Matrix& gram) {
  const Index dim = gram.rows();
  Matrix basis(dim, dim);
  const Index rank = pivoted_factor(gram, basis);
  if (rank == dim) return Matrix::Identity(dim, dim);
  Matrix negated(rank, dim), overlaps;  // -basis', and its product with a panel taken from zero
  for (Index done = 0; done < rank; done += kPanelWidth) {
    auto panel = basis.middleCols(done, std::min(kPanelWidth, rank - done));
    if (done == 0) orthonormalize(panel);
    for (int sweep = 0; done > 0 && sweep < 3; ++sweep) {
      poll_interrupt(done * panel.size());
      overlaps.setZero(done, panel.cols());
      subtract_product(negated.topRows(done), panel, overlaps);
      subtract_product(basis.leftCols(done), overlaps, panel);
      orthonormalize(panel);
    }
    negated.middleRows(done, panel.cols()) = -panel.transpose();
  }
  return basis.leftCols(rank);
}

}  // namespace anyglm
