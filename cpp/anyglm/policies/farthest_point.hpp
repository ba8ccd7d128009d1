// The longest theta with f(theta) <= U and ||theta|| <= S, for a convex f. Its direction is the
// optimistic arm of a ball of arms.
//
// Trust-region steps on spheres climb to a local maximum, of norm rho. The set is convex, so it has
// no point beyond rho + tolerance if f > U on all of that sphere. For a quadratic f one model shows
// this. Otherwise, up to d = 3, the sphere is cut into caps until each is cleared by
//
//   f(theta0 + D) >= f(theta0) + grad.D + phi(-R X ||D||) D'HD
//
// at a nearby point. The error is of third order, which matters: optimism drives the far side of
// the set towards a piece of a sphere, where bounds of second order need thousands of solves.
#pragma once

#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/solve/level.hpp"

namespace anyglm {

inline constexpr Index kMaxCertifiedDim = 3;

struct Region {
  const Likelihood* likelihood;  // f, finite in all the ball; if null, f is the centre's quadratic
  const Expansion<kAnyDim>& centre;  // a point of the region
  Bracket level;                     // U
  double radius;                     // S, which may be infinite for a definite quadratic
};

struct Farthest {
  Vector theta;    // in the region
  double ceiling;  // no point of the region is longer
};

// `start` is in the region, best on its far side. Beyond kMaxCertifiedDim the ceiling comes from an
// outer ellipsoid, and only if `bounded` asks for it; theta does not depend on that.
Farthest find_farthest(const Region& region, const Vector& start, double tolerance, bool bounded);

}  // namespace anyglm
