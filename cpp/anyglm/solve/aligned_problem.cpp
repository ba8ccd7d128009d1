#include "anyglm/solve/aligned_problem.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/product_error.hpp"

namespace anyglm {
namespace {

// Householder QR of the rows, as columns. Complete pivoting keeps the small features' digits, and
// gives the stiffest rows the first axes, so that they do not blur the directions that are soft.
Matrix aligning_rotation(const Likelihood& likelihood) {
  const Index dim = likelihood.dim(), count = likelihood.rows_stored();
  Matrix rest = likelihood.stiffened_rows(), rotation = Matrix::Identity(dim, dim);
  for (Index k = 0; k + 1 < dim && k < count; ++k) {
    poll_interrupt(4 * rest.size());
    auto lower = rest.bottomRows(dim - k);
    auto axes = rotation.rightCols(dim - k);
    Index axis, row;
    const double largest = lower.cwiseAbs().maxCoeff(&axis, &row);
    if (!(largest > 0)) break;
    lower.row(0).swap(lower.row(axis));
    axes.col(0).swap(axes.col(axis));
    Vector normal = lower.col(row) / largest;
    normal[0] += std::copysign(normal.norm(), normal[0]);
    normal *= std::sqrt(2.0) / normal.norm();
    for (Index i = 0; i < count; ++i) lower.col(i) -= normal.dot(lower.col(i)) * normal;
    lower.col(row).setZero();
    const Vector image = axes.lazyProduct(normal);
    for (Index j = 0; j < dim - k; ++j) axes.col(j) -= normal[j] * image;
  }
  return rotation;
}

}  // namespace

AlignedProblem::AlignedProblem(const Likelihood& likelihood, const Space& space)
    : rotation_(aligning_rotation(likelihood)),
      likelihood_(likelihood.precise_copy([this](const Vector& x) { return turn(view(x)); })),
      unturned_(likelihood.precise_copy([](const Vector& x) { return x; })),
      space_(space.turned(rotation_)) {}

// A dot product in twice the working precision (Ogita, Rump and Oishi, 2005).
Vector AlignedProblem::turn(const VectorView& x) const {
  poll_interrupt(8 * rotation_.size());
  Vector turned(x.size());
  for (Index j = 0; j < x.size(); ++j) {
    double sum = 0, lost = 0;
    for (Index k = 0; k < x.size(); ++k) {
      const volatile double rounded = x[k] * rotation_(k, j);  // never fused with the next sum
      const double product = rounded, next = sum + product, part = next - sum;
      lost += product_error(x[k], rotation_(k, j)) + (sum - (next - part)) + (product - part);
      sum = next;
    }
    turned[j] = sum + lost;
  }
  return turned;
}

}  // namespace anyglm
