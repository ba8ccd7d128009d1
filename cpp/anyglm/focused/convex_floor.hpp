// A floor under sign A(theta) on the joint set that needs no expansion, for when rows bend too much
// for the quadratic one. With eta >= max |v|, since |mu''| <= mu',
//
//   F(theta) = sign A(theta) + eta (L(theta) - level + (||theta||^2 / S^2 - 1) / 2)
//
// is convex, and on the joint set it is at most sign A. So is any of its tangent planes. Newton's
// method finds one whose gradient lies along c, and the enclosure bounds the rest of the gradient.
#pragma once

#include "anyglm/focused/contrast_bet.hpp"
#include "anyglm/focused/enclosure.hpp"

namespace anyglm {

// The methods mean what QuadraticFloor's do.
class ConvexFloor {
 public:
  ConvexFloor(const Evidence& evidence, const Enclosure& enclosure, const ContrastBet& bet,
              const Vector& contrast, const Expansion<kAnyDim>& mle, double level, double sign);

  double beyond(double position) const;
  double reach(double total, Bracket range) const;

 private:
  // sign A >= intercept + slope position, with slope >= 0.
  struct Line {
    double intercept, slope;
  };
  struct Point {
    Vector theta, gradient;
    Matrix hessian;       // empty if the loss came without its own
    double value, error;  // the error holds for the whole tangent plane, on the enclosure
  };
  // The quadratic model at a point, along the path of its minimisers of F - slope position.
  struct Path {
    double position, value;  // at slope 0
    double give;             // the change in position for each unit of slope
  };

  Point evaluate(const Expansion<kAnyDim>& loss) const;
  template <class Choose, class Visit>
  void search(Choose choose_slope, Visit visit) const;

  const Evidence& evidence_;
  const Enclosure& enclosure_;
  const ContrastBet& bet_;
  const Expansion<kAnyDim>& mle_;
  double level_, sign_, eta_;
  Vector direction_;  // sign c
};

}  // namespace anyglm
