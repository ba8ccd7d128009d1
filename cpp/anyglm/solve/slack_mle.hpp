// The fit in a ball that is far larger than it needs. Where the rows separate, the gradient's
// rounding times that radius keeps the bracket on the least loss open, and no more work is spent on
// it.
#pragma once

#include "anyglm/solve/mle.hpp"

namespace anyglm {

// About how much that rounding takes from a lower bound on the loss over the space.
double tilt_over(const Likelihood& likelihood, const Space& space, const Tally& point);

Fit fit_mle(const Likelihood& likelihood, const Space& space, bool slack_ball);

}  // namespace anyglm
