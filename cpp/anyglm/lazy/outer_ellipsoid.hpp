// An ellipsoid around the set {L <= U} that costs O(d^2) a round. At an anchor c near the MLE, with
// D = theta - c and W the likelihood's curvature floor, every theta in the ball with ||D|| <= reach
// has
//
//   L(theta) >= L(c) + grad.D + D'WD / 2 + tau (||theta||^2 - S^2) / 2.
//
// New rows only add convex terms, so W and its eigenvectors may be stale while L(c) and grad are
// kept up to date. If the ellipsoid where the right side is at most U lies within the reach, then,
// being convex, so does the set. Vectors with "rotated" in their name are in W's eigenbasis.
#pragma once

#include "anyglm/lazy/ellipsoid_in_ball.hpp"
#include "anyglm/lazy/least_loss.hpp"
#include "anyglm/linalg/multiply.hpp"
#include "anyglm/solve/level.hpp"

namespace anyglm {

template <int D>
class OuterEllipsoid {
 public:
  OuterEllipsoid(const Likelihood& likelihood, const Space& space);

  // Takes in the new rows. Now and then it moves the anchor to the MLE, with the tracker's help.
  void update(Level level, LeastLoss<D>& tracker);

  const Bracket& least_loss() const { return least_loss_; }
  const Expansion<D>& anchor() const { return anchor_; }
  const Mat<D>& basis() const { return basis_; }
  const Mat<D>& inverse_basis() const { return inverse_basis_; }
  void rotate(const Vec<D>& v, Vec<D>& rotated) const { multiply(inverse_basis_, v, rotated); }
  void rotate_back(const Vec<D>& rotated, Vec<D>& v) const { multiply(basis_, rotated, v); }
  Index bases() const { return bases_; }                    // how many there have been
  const Vec<D>& curvatures() const { return curvatures_; }  // the anchor's Hessian along each axis
  const Vec<D>& rotated_anchor() const { return rotated_anchor_; }
  const Vec<D>& rotated_gradient() const { return rotated_gradient_; }

  const Vec<D>& rotated_centre() const { return rotated_centre_; }

  // At least the norm of the centre, and of any point of the space.
  double size() const { return space_.radius() + extent_; }

  // At least the distance from the anchor to any point of the set.
  double extent() const { return extent_; }
  bool inside_ball() const { return inside_ball_; }

  // The squares of the semi-axes.
  const Vec<D>& squared_axes() const { return squared_axes_; }

  // At least the largest x.theta in the ellipsoid.
  template <class Derived>
  double support(const Eigen::MatrixBase<Derived>& rotated_x) const {
    return rotated_x.dot(rotated_centre_) + std::sqrt(rotated_x.cwiseAbs2().dot(squared_axes_));
  }

  // At least the largest x.theta in the set, from a second ellipsoid. It holds the first one's part
  // in the ball, and is tight for arms like those that `support_in_ball` has seen of late.
  template <class Derived>
  double usual_support(const Eigen::MatrixBase<Derived>& rotated_x, double length) const {
    if (!has_usual_) return kInfinity;
    return rotated_x.dot(usual_centre_) + std::sqrt(rotated_x.cwiseAbs2().dot(usual_axes_)) +
           margin::kModelStep * size() * length;
  }

  EllipsoidInBall<D> in_ball() const {
    return {shifted_, rotated_centre_, squared_radius_, space_.radius()};
  }

  // The same for its intersection with the ball. It may stop at a looser bound below `enough`.
  double support_in_ball(const Vec<D>& rotated_x, double enough);

 private:
  void rebuild(Level level, LeastLoss<D>& tracker);
  void decompose(Level level, const LeastLoss<D>& tracker);
  bool place(Level level);

  const Likelihood& likelihood_;
  const Space& space_;
  Expansion<D> anchor_;
  Index rebuild_at_ = 0, placed_rows_ = -1;
  double placed_level_ = 0;
  // A wider bracket on the least loss means that new rows moved the MLE far.
  double stale_width_ = 0;
  double reach_ = kInfinity, extent_ = kInfinity;  // allowed and actual distance from the anchor
  double tau_ = 0, squared_radius_ = 0;
  bool inside_ball_ = false;
  Bracket least_loss_;
  Mat<D> floor_, basis_, inverse_basis_;
  Vec<D> curvatures_, shifted_, reciprocals_;  // shifted: the eigenvalues of W + tau I
  Vec<D> rotated_anchor_, rotated_gradient_, rotated_centre_, squared_axes_, work_;
  double usual_tau_ = 0;  // of `support_in_ball`
  bool has_usual_ = false;
  Vec<D> usual_centre_, usual_axes_;
  Index bases_ = 0;
};

}  // namespace anyglm
