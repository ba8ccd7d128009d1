// The parameter space Theta = {theta : ||theta|| <= S, A theta <= b}. A ball has no faces; a box's
// ball is the smallest that holds it. The unbounded space has S = infinity, and no solver takes it.
#pragma once

#include <cmath>
#include <memory>

#include "anyglm/common/rounding.hpp"

namespace anyglm {

class Space {
 public:
  static Space ball(Index dim, double radius);
  static Space box(const VectorView& lower, const VectorView& upper);
  static Space unbounded(Index dim);

  // This space cut by A theta <= b. `interior` must lie strictly inside the result.
  Space with_faces(const RowsView& normals, const VectorView& offsets, Vector interior) const;

  // The space of Q'theta for a nearly orthogonal Q, made larger by as much as Q's rounding needs.
  Space turned(const Matrix& rotation) const;

  Index dim() const { return normals_.cols(); }
  double radius() const { return radius_; }
  bool is_bounded() const { return radius_ < kInfinity; }
  // An error that says `user` needs S, if there is none.
  void require_bound(const char* user) const;
  bool is_ball() const { return normals_.rows() == 0; }
  bool is_box() const { return lower_.size() > 0 && normals_.rows() == 2 * dim(); }
  bool has_faces() const { return !is_ball(); }
  // Whether `enclose` gives the range itself.
  bool encloses_exactly() const { return is_ball() || is_box(); }
  // Whether the solvers that are compiled for d = 2 apply.
  bool is_disc() const { return dim() == 2 && is_ball(); }
  // A bound on the rounding of b - A theta in one face. A box's faces are exact.
  double face_error() const { return is_box() ? 0 : 4 * margin::dot(dim()) * radius_; }
  const RowMatrix& normals() const { return normals_; }  // rows of unit length
  const Vector& offsets() const { return offsets_; }
  const Vector& interior() const { return interior_; }

  // The ball that solvers see. A box's is larger than S, so that no corner touches it.
  double solver_radius() const { return lower_.size() > 0 ? 2 * radius_ : radius_; }

  // Whether theta is in the space, or outside by no more than rounding could put it.
  bool contains(const VectorView& theta) const { return clearance(theta) >= -1e-12 * radius_; }
  bool on_boundary(const VectorView& theta) const { return clearance(theta) <= 1e-9 * radius_; }

  // Moves a point that rounding may have left outside to one that is surely inside.
  template <int D>
  void pull_inside(Vec<D>& theta) const {
    const double limit = solver_radius() * (1 - kEpsilon * (1 + double(dim()) / 2));
    const double squared_norm = theta.squaredNorm();
    if (squared_norm > square(limit)) theta *= limit / std::sqrt(squared_norm);
    if (!is_ball()) pull_inside_faces(theta.data());
  }

  // The largest t with theta + t direction in the space.
  double longest_step(const VectorView& theta, const VectorView& direction) const;

  // An interval that holds x.theta over the space; exact for a ball or a box.
  Bracket enclose(const VectorView& x) const;

 private:
  Space() = default;
  double clearance(const VectorView& theta) const;
  void pull_inside_faces(double* theta) const;

  double radius_ = 0;
  RowMatrix normals_;
  Vector offsets_, interior_;
  Vector lower_, upper_;  // empty unless the first 2 d faces are a box
};

using SpacePtr = std::shared_ptr<const Space>;

}  // namespace anyglm
