#include "anyglm/spaces/space.hpp"

#include <algorithm>

#include "anyglm/common/errors.hpp"

namespace anyglm {

Space Space::ball(Index dim, double radius) {
  if (dim < 1 || dim > kMaxDim) fail("dim must lie between 1 and ", kMaxDim, ", got ", dim);
  check_positive("radius", radius);
  Space space;
  space.radius_ = radius;
  space.normals_.resize(0, dim);
  space.interior_ = Vector::Zero(dim);
  return space;
}

Space Space::unbounded(Index dim) {
  Space space = ball(dim, 1);
  space.radius_ = kInfinity;
  return space;
}

void Space::require_bound(const char* user) const {
  if (is_bounded()) return;
  fail(user, " needs a bound on theta, and Unbounded has none: give it Ball(", dim(),
       ", radius), or use MixtureSet or a policy on it, such as SievedMix");
}

Space Space::box(const VectorView& lower, const VectorView& upper) {
  const Index dim = lower.size();
  if (upper.size() != dim) fail("lower has ", dim, " entries, but upper has ", upper.size());
  check_vector("lower", lower, dim);
  check_vector("upper", upper, dim);
  for (Index j = 0; j < dim; ++j) {
    if (lower[j] < upper[j]) continue;
    fail("the box is ", lower[j] == upper[j] ? "flat" : "empty", ": in coordinate ", j,
         ", lower is ", lower[j], " and upper is ", upper[j]);
  }
  Space space = ball(dim, lower.cwiseAbs().cwiseMax(upper.cwiseAbs()).norm());
  space.lower_ = lower;
  space.upper_ = upper;
  space.normals_.resize(2 * dim, dim);
  space.normals_ << Matrix::Identity(dim, dim), -Matrix::Identity(dim, dim);
  space.offsets_.resize(2 * dim);
  space.offsets_ << upper, -lower;
  space.interior_ = (lower + upper) / 2;
  return space;
}

Space Space::with_faces(const RowsView& normals, const VectorView& offsets, Vector interior) const {
  Space space = *this;
  const Index old = normals_.rows();
  space.normals_.conservativeResize(old + normals.rows(), dim());
  space.offsets_.conservativeResize(old + normals.rows());
  for (Index i = 0; i < normals.rows(); ++i) {
    const double length = normals.row(i).stableNorm();
    space.normals_.row(old + i) = normals.row(i) / length;
    space.offsets_[old + i] = offsets[i] / length;
  }
  space.interior_ = std::move(interior);
  return space;
}

Space Space::turned(const Matrix& rotation) const {
  const Matrix overlap =
      rotation.transpose().lazyProduct(rotation) - Matrix::Identity(dim(), dim());
  const double slant = overlap.norm() + kEpsilon * double(dim() + 2);
  Space space;
  space.radius_ = solver_radius() * (1 + slant);
  space.normals_ = normals_.lazyProduct(rotation);
  space.offsets_ = offsets_.array() + kEpsilon * double(dim()) * radius_;
  space.interior_ = rotation.transpose().lazyProduct(interior_);
  return space;
}

double Space::clearance(const VectorView& theta) const {
  double least = solver_radius() - theta.norm();
  for (Index i = 0; i < normals_.rows(); ++i) {
    least = std::min(least, offsets_[i] - normals_.row(i).dot(theta));
  }
  return least;
}

void Space::pull_inside_faces(double* data) const {
  Eigen::Map<Vector> theta(data, dim());
  if (lower_.size() > 0) theta = theta.cwiseMax(lower_).cwiseMin(upper_);
  double pull = 0;  // the share of the way to the interior point
  for (Index i = 2 * lower_.size(); i < normals_.rows(); ++i) {
    const auto normal = normals_.row(i);
    const double rounding = kEpsilon * double(dim() + 2) * normal.cwiseAbs().dot(theta.cwiseAbs());
    const double excess = normal.dot(theta) - offsets_[i] + rounding;
    if (excess <= 0) continue;
    pull = std::max(pull, excess / (excess + std::abs(offsets_[i] - normal.dot(interior_))));
  }
  if (pull > 0) theta += pull * (interior_ - theta);
}

double Space::longest_step(const VectorView& theta, const VectorView& direction) const {
  const double along = theta.dot(direction), length = direction.squaredNorm();
  const double room = std::max(0.0, square(solver_radius()) - theta.squaredNorm());
  const double root = std::sqrt(square(along) + length * room);
  double step = along > 0 ? room / (along + root) : (root - along) / length;
  for (Index i = 0; i < normals_.rows(); ++i) {
    const double rate = normals_.row(i).dot(direction);
    if (rate <= 1e-14 * std::sqrt(length)) continue;
    step = std::min(step, std::max(0.0, offsets_[i] - normals_.row(i).dot(theta)) / rate);
  }
  return step;
}

Bracket Space::enclose(const VectorView& x) const {
  if (!is_bounded() && x.isZero(0)) return {0, 0};
  if (lower_.size() == 0) return {-radius_ * x.norm(), radius_ * x.norm()};
  const auto low = x.cwiseProduct(lower_), high = x.cwiseProduct(upper_);
  return {low.cwiseMin(high).sum(), low.cwiseMax(high).sum()};
}

}  // namespace anyglm
