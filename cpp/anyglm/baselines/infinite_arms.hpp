// How the rivals choose from a ball or a box of arms.
#pragma once

#include "anyglm/baselines/baselines.hpp"

namespace anyglm {

// The arm with the largest x.theta. Ties go to the first axis of a ball, and a box's upper ends.
Vector best_arm_for(const Space& arms, const Vector& theta);
// The arm with the largest x.centre + radius sqrt(x' matrix^-1 x).
Vector best_arm_for(const Space& arms, const Ellipsoid& set);

// Arms at even steps from one to another, both included.
RowMatrix arms_between(const Vector& first, const Vector& last);

}  // namespace anyglm
