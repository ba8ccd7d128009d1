// Brackets on h(x) from passes that take the loss and its gradient but no Hessian: O(n d) each, and
// several arms share one sweep of the rows. The outer ellipsoid's curvatures, scaled, stand in for
// the Hessian in choosing where to probe; the bounds rest on convexity alone. For balls only.
#pragma once

#include "anyglm/lazy/newton_brackets.hpp"
#include "anyglm/lazy/outer_ellipsoid.hpp"

namespace anyglm {

template <int D>
struct Probe : Pursuit<D> {
  Expansion<D> point;  // its parameter is where to probe next
  Vec<D> rotated_x, rotated_theta;
  int count = 0;

  explicit Probe(Index dim)
      : Pursuit<D>(dim), point(dim, Order::kGradient), rotated_x(dim), rotated_theta(dim) {}
};

template <int D>
class Prober {
 public:
  Prober(const Space& space, const Likelihood& likelihood, const OuterEllipsoid<D>& outer);

  // Chooses the first point for a probe whose x and rotated_x are set.
  bool aim(Probe<D>& probe, const Sublevel<D>& set);

  // Narrows `value` by the evaluated point and, unless its upper end is then below `enough`,
  // chooses the next. False if there is none.
  bool absorb(Probe<D>& probe, const Sublevel<D>& set, double enough, Bracket& value);

 private:
  // The set lies in {theta : gradient.theta <= height}; the gradient is rotated.
  struct Plane {
    Vec<D> gradient;
    double height = kInfinity, steepness = 0;
  };
  void touch(const Expansion<D>& point, const Sublevel<D>& set);
  double ceiling(const Vec<D>& rotated_x) const;
  bool solve(Probe<D>& probe, const Vec<D>& from, const Vec<D>& rotated_gradient, double slack,
             double stiffness);

  const Space& space_;
  const Likelihood& likelihood_;
  const OuterEllipsoid<D>& outer_;
  // The loss's rise from the anchor to the boundary, over the curvatures' prediction of it.
  double stiffness_ = tuning::probe::kFirstStiffness;
  double last_tau_ = 0;
  Plane plane_;
  DiagonalSystem<D> system_;
  BallSolver<D> ball_;
  ModelStep<D> step_;
  Vec<D> work_;
};

}  // namespace anyglm
