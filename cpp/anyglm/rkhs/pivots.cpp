#include "anyglm/rkhs/pivots.hpp"

#include <cmath>
#include <set>

#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

// A variance is taken for the kernel's own rounding up to this multiple of the most negative one.
constexpr double kAboveNoise = 4;

// k(x, x) at each point. The blocks take every so-many-th point, so each spans the domain.
Vector checked_diagonal(const KernelFunction& kernel, const RowsView& points) {
  const Index count = points.rows(), blocks = (count + kKernelBlock - 1) / kKernelBlock;
  Vector diagonal(count);
  for (Index first = 0; first < blocks; ++first) {
    const auto places = Eigen::seq(first, count - 1, blocks);
    const RowMatrix block = points(places, Eigen::placeholders::all);
    const RowMatrix gram = evaluate_kernel(kernel, view(block), view(block));
    check_gram(gram, view(block));
    diagonal(places) = gram.diagonal();
  }
  return diagonal;
}

void check_rank(Index rank, Index points) {
  const Index most = std::min(kMaxRank, kMaxFeatureEntries / points);
  if (rank <= most) return;
  fail("the kernel's rank on these ", points, " points passes the limit of ", most,
       ": give fewer points, a smoother kernel or a larger cutoff");
}

std::vector<Index> distinct_points(const RowsView& points, const Vector& diagonal) {
  std::set<std::vector<double>> seen;
  std::vector<Index> found;
  for (Index i = 0; i < points.rows(); ++i) {
    const double* x = row_of(points, i).data();
    if (diagonal[i] > 0 && seen.emplace(x, x + points.cols()).second) found.push_back(i);
    check_rank(Index(found.size()), points.rows());
  }
  return found;
}

// Once the pivots have explained a point, its covariance with every other must be explained too.
void check_remainders(const KernelFunction& kernel, const RowsView& points, const Matrix& factor,
                      const Vector& left, double size) {
  const auto places = Eigen::seq(0, points.rows() - 1, 1 + (points.rows() - 1) / kKernelBlock);
  const RowMatrix block = points(places, Eigen::placeholders::all),
                  features = factor(places, Eigen::placeholders::all);
  const Vector spread = left(places).cwiseMax(0).cwiseSqrt();
  const RowMatrix gram = evaluate_kernel(kernel, view(block), view(block));
  for (Index i = 0; i < block.rows(); ++i) {
    for (Index j = 0; j < i; ++j) {
      const double room =
          spread[i] * spread[j] - std::abs(gram(i, j) - features.row(i).dot(features.row(j)));
      if (room < -kMostKernelError * size) refuse_indefinite(row_of(view(block), i), room);
    }
  }
}

}  // namespace

void check_points(const RowsView& points) {
  if (points.size() == 0) fail("points is empty: at least one point is needed");
  if (points.rows() > kMaxPoints) {
    fail("there are ", points.rows(), " points; the limit is ", kMaxPoints);
  }
  check_rows("points", points, points.cols());
}

std::vector<Index> choose_pivots(const KernelFunction& kernel, const RowsView& points,
                                 double cutoff) {
  check_points(points);
  if (!(cutoff >= 0 && cutoff < 1)) {
    fail("cutoff must be at least 0 and below 1, got ", cutoff);
  }
  const Index count = points.rows();
  Vector left = checked_diagonal(kernel, points);  // the variance that the pivots leave
  const double size = left.maxCoeff();
  if (!(size >= 1 / kMaxMagnitude)) fail("the kernel is zero on all the points");
  if (cutoff == 0) return distinct_points(points, left);

  std::vector<Index> pivots;
  Matrix factor(count, 0);
  for (Index rank = 0;; ++rank) {
    Index next, worst;
    const double largest = left.maxCoeff(&next), least = left.minCoeff(&worst);
    if (least < -kMostKernelError * size) refuse_indefinite(row_of(points, worst), least);
    if (largest <= std::max(square(cutoff), kEpsilon) * size) break;
    if (largest <= -kAboveNoise * least) break;
    check_rank(rank + 1, count);
    if (rank == factor.cols()) factor.conservativeResize(count, rank + 16 + rank / 2);

    const RowMatrix column =
        evaluate_kernel(kernel, points, RowsView(row_of(points, next).data(), 1, points.cols()));
    const Vector known = factor.row(next).head(rank);
    const Vector explained = factor.leftCols(rank) * known;
    factor.col(rank) = (column.col(0) - explained) / std::sqrt(largest);
    left -= factor.col(rank).cwiseAbs2();
    left[next] = 0;
    pivots.push_back(next);
    poll_interrupt(count * (rank + 1));
  }
  factor.conservativeResize(count, Index(pivots.size()));
  check_remainders(kernel, points, factor, left, size);
  return pivots;
}

}  // namespace anyglm
