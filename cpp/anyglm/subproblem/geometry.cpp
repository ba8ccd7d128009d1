#include "anyglm/subproblem/geometry.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/subproblem/face_solver.hpp"

namespace anyglm {
namespace {

constexpr Index kMaxFaces = 100'000;

// Minimises (||theta||^2 + (theta - start)' penalty (theta - start)) / 2.
Vector shrink(const Space& space, const Vector& start, Matrix penalty) {
  penalty.diagonal().array() += 1;
  ModelStep<kAnyDim> step(space.dim());
  minimize_on_faces({space, start, start, penalty}, step);
  Vector theta = start + step.step;
  space.pull_inside(theta);
  return theta;
}

}  // namespace

Vector support_point(const Space& space, const Vector& x) {
  const Index dim = space.dim();
  if (x.isZero(0)) return space.interior();
  if (space.is_ball()) {
    Vector theta = space.radius() * x.stableNormalized();
    space.pull_inside(theta);
    return theta;
  }
  const Vector flat = Vector::Zero(dim);
  const Matrix faint = Matrix::Identity(dim, dim) * (1e-3 / square(space.radius()));
  ModelStep<kAnyDim> step(dim);
  maximize_on_faces({space, space.interior(), flat, faint}, x.stableNormalized(), 1, step);
  Vector theta = space.interior() + step.step;
  space.pull_inside(theta);
  return theta;
}

Vector nearest_to_origin(const Space& space) {
  const Index dim = space.dim();
  if (space.is_ball() || space.offsets().minCoeff() >= 0) return Vector::Zero(dim);
  return shrink(space, space.interior(), Matrix::Zero(dim, dim));
}

Vector least_norm_equivalent(const Space& space, const Matrix& basis, const Vector& theta) {
  Vector projection = basis * (basis.transpose() * theta);
  if (!space.contains(view(projection)))
    return shrink(space, theta, 1e11 * basis * basis.transpose());
  space.pull_inside(projection);
  return projection;
}

Space make_polytope(const RowsView& normals, const VectorView& offsets, double radius) {
  const Index dim = normals.cols();
  const Space ball = Space::ball(dim, radius);
  if (offsets.size() != normals.rows()) {
    fail("A has ", normals.rows(), " rows, but b has ", offsets.size(), " entries");
  }
  if (normals.rows() > kMaxFaces) fail("A has ", normals.rows(), " rows; the limit is ", kMaxFaces);
  check_rows("A", normals, dim);
  check_rows("b", RowsView(offsets.data(), offsets.size(), 1), 1);

  // With unit normals, an interior point is the largest margin s with A theta + s <= b.
  RowMatrix lifted(normals.rows(), dim + 1);
  Vector bounds(normals.rows());
  Index count = 0;
  for (Index i = 0; i < normals.rows(); ++i) {
    const double length = normals.row(i).stableNorm();
    if (offsets[i] >= length * radius) continue;  // the whole ball satisfies it
    if (offsets[i] <= -length * radius) {
      fail("the polytope is empty or flat: row ", i, " of A theta <= b leaves nothing of the ball");
    }
    lifted.row(count) << normals.row(i) / length, 1;
    bounds[count++] = offsets[i] / length;
  }
  if (count == 0) return ball;
  lifted.conservativeResize(count, dim + 1);
  bounds.conservativeResize(count);
  const Vector up = Vector::Unit(dim + 1, dim);
  const Vector start = (bounds.minCoeff() - radius) / 2 * up;
  const Vector best =
      support_point(Space::ball(dim + 1, radius).with_faces(view(lifted), view(bounds), start), up);
  const double margin = best[dim];
  if (!(margin > 1e-10 * radius)) {
    fail("the polytope is ", margin < -1e-10 * radius ? "empty" : "flat",
         ": no point of the ball satisfies A theta < b with room to spare");
  }
  const RowMatrix kept = lifted.leftCols(dim);
  return ball.with_faces(view(kept), view(bounds), best.head(dim) * (1 - margin / (2 * radius)));
}

}  // namespace anyglm
