// Brackets on h(x) for Bernoulli rows that act as walls. Where the set spans many units of a row's
// predictor, the row's loss is flat on one side and linear on the other, and Newton's method sees
// each wall only after it has hit it. A primal-dual interior-point method sees them all.
//
// With E the binary entropy, log(1 + e^z) >= p z + E(p). So any p_s in [0, 1] give a plane,
//
//   L(theta) >= sum w E(p) + sum (w p - r) x_s.theta,
//
// and the upper end rests on that alone. The lower end comes from a pass at the iterate. With
// q = 1 - p, slacks a, b > 0 and a smoothing T that falls to zero, Newton steps solve
//
//   x = lam sum (w p - r) x_s + tau theta,    z = log(p / q) - a + b,    p a = q b = T,
//   sum (w (b - log q) - r z) + (a slack of T) = U,    tau (S^2 - ||theta||^2) / 2 ~ lam T.
#pragma once

#include "anyglm/lazy/newton_brackets.hpp"

namespace anyglm {

class InteriorPoint {
 public:
  InteriorPoint(const Likelihood& likelihood, const Space& space)
      : likelihood_(likelihood), space_(space) {}

  bool applies() const;

  // Narrows `value` until it is below `enough`, or spans only `gap` of its rise from the centre.
  // The arm's pursuit goes on from where this ends.
  void narrow(Pursuit<kAnyDim>& arm, const Sublevel<kAnyDim>& set, double gap, double enough,
              Bracket& value);

 private:
  const Likelihood& likelihood_;
  const Space& space_;
  // Where the last search ended: its predictors' root mean square, and lam for an arm of length 1.
  double usual_predictor_ = 0, usual_lam_ = 0;
};

}  // namespace anyglm
