// A floor under sign A(theta) on the part of the joint set with sign c.theta >= a position.
//
// In the enclosure's coordinates u, with a and B the gradient and the signed Hessian of A, and E
// the sum of the rows' remainders,
//
//   sign A(theta) >= sign (A0 + a.u) + u'(sign B - E) u / 2,        ||u|| <= R.
//
// Fixing t, the part of u along c, leaves a trust-region problem in the rest. Its dual, for any
// multiplier, is a quadratic in t, and so has a floor on a whole range of t. The gain over a convex
// relaxation is that B couples t with the rest, and t is a few standard errors, not R.
#pragma once

#include "anyglm/focused/contrast_bet.hpp"
#include "anyglm/focused/enclosure.hpp"

namespace anyglm {

// A0, a, B and E, with the first coordinate along c. One pass makes them for both signs.
struct QuadraticModel {
  double value = 0, error = 0;
  Vector gradient;
  Matrix hessian, remainder;
  double radius;
  double origin, scale, position_error;  // c.theta = origin + scale t

  QuadraticModel(const Evidence& evidence, const Enclosure& enclosure, const ContrastBet& bet,
                 const Vector& contrast);
};

class QuadraticFloor {
 public:
  QuadraticFloor(const QuadraticModel& model, double sign);

  // Minus infinity if there is no floor, and infinity if the enclosure ends before the position.
  double beyond(double position) const;

  // A position within the range beyond which the floor is above `total`, or else the range's end.
  double reach(double total, Bracket range) const;

  // What the floor loses to curvature, this many standard errors from the centre.
  double curvature_loss(double distance) const;

 private:
  double over(double from, double to) const;
  double multiplier(const Vector& pull, double room) const;

  double value_, radius_, origin_, scale_, position_error_;
  double slope_, bend_;     // along c
  Vector pull_, coupling_;  // across c, in the eigenvectors: the gradient is pull + t coupling
  Vector eigenvalues_;
  bool usable_;
};

}  // namespace anyglm
