// Ellipsoids around the set {L <= U} that cost O(d^2) a round. Each comes from a Bowl, whose W
// gives every row the least curvature that it has within some range of predictors.
//
// The first bowl touches the loss at an anchor near the MLE. Its ranges are those over the last
// ellipsoid, a little enlarged: the *reach*. If its own ellipsoid lies within the reach, then,
// being convex, so does the set. Vectors with "rotated" in their name are in its W's eigenbasis.
//
// Where the ball cuts deep into that ellipsoid, most of the set lies nearer the origin than the MLE
// does. A second bowl then touches the loss in the middle of what is left, and is usually tighter.
#pragma once

#include <optional>

#include "anyglm/lazy/bowl.hpp"
#include "anyglm/lazy/least_loss.hpp"
#include "anyglm/solve/level.hpp"

namespace anyglm {

template <int D>
class OuterEllipsoid {
 public:
  OuterEllipsoid(const Likelihood& likelihood, const Space& space);

  // Takes in the new rows. Now and then it moves the anchor to the MLE, with the tracker's help.
  void update(Level level, LeastLoss<D>& tracker);

  const Bracket& least_loss() const { return least_loss_; }
  const Expansion<D>& anchor() const { return first_.point; }
  const Mat<D>& basis() const { return basis_; }
  const Mat<D>& inverse_basis() const { return inverse_basis_; }
  void rotate(const Vec<D>& v, Vec<D>& rotated) const { multiply(inverse_basis_, v, rotated); }
  void rotate_back(const Vec<D>& rotated, Vec<D>& v) const { multiply(basis_, rotated, v); }
  Index bases() const { return bases_; }                    // how many there have been
  const Vec<D>& curvatures() const { return curvatures_; }  // the anchor's Hessian along each axis
  const Vec<D>& rotated_anchor() const { return first_.rotated_point; }
  const Vec<D>& rotated_gradient() const { return first_.gradient; }

  // The bowl to use alone, and the one to use together with the space.
  const Bowl<D>& first() const { return first_; }
  const Bowl<D>& in_space() const { return second_ ? *second_ : first_; }

  // At least the distance from the anchor to any point of the set.
  double extent() const { return first_.extent; }
  bool inside_ball() const { return inside_ball_; }

  // At least the largest x.theta in the set, from one ellipsoid that holds the part of `in_space`
  // in the ball. It is tight for arms like those that `support_in_ball` has seen of late.
  template <class Derived>
  double usual_support(const Eigen::MatrixBase<Derived>& rotated_x, double length) const {
    if (!has_usual_) return kInfinity;
    return rotated_x.dot(usual_centre_) + std::sqrt(rotated_x.cwiseAbs2().dot(usual_axes_)) +
           margin::kModelStep * in_space().size() * length;
  }

  // The same from that part itself. It may stop at a looser bound below `enough`.
  double support_in_ball(const Vec<D>& rotated_x, double enough);

 private:
  void rebuild(Level level, LeastLoss<D>& tracker);
  void set_reach(double headroom);
  void decompose(Level level, const LeastLoss<D>& tracker);
  double reach_in_bowl();
  bool place(Level level);
  void build_second(Level level);
  void place_second(Level level);

  const Likelihood& likelihood_;
  const Space& space_;
  Bowl<D> first_;
  std::optional<Bowl<D>> second_;
  Index rebuild_at_ = 0, placed_rows_ = -1;
  double placed_level_ = 0;
  // A wider bracket on the least loss means that new rows moved the MLE far.
  double stale_width_ = 0;
  // A row's predictor may move by the least of reach_ ||x|| and, unless it is empty, ||root_ x||.
  // The second holds at all steps from the anchor that are this short in the first bowl's norm.
  double reach_ = kInfinity, reach_in_bowl_ = kInfinity;
  Matrix root_;
  bool inside_ball_ = false;
  Bracket least_loss_;
  Mat<D> floor_, basis_, inverse_basis_;
  Vec<D> curvatures_;
  double usual_tau_ = 0;  // of `support_in_ball`
  Index questions_ = 0;   // put to it since the last rebuild
  bool has_usual_ = false;
  Vec<D> usual_centre_, usual_axes_;
  Index bases_ = 0;
};

}  // namespace anyglm
