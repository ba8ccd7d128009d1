// Compares two actions through the product of their sets' martingales. With L and U each set's loss
// and level, and d its delta, the true parameters satisfy at all times, with probability 1 - delta,
//
//   L_a + L_b <= (U_a - log(1/d_a)) + (U_b - log(1/d_b)) + log(1/delta).
//
// That leaves a depth D above the two least losses. The largest x_a.theta_a + x_b.theta_b is the
// maximum over s in [0, D] of h_a(x_a at depth s) + h_b(x_b at depth D - s), which is concave in s.
#pragma once

#include "anyglm/sets/confidence_set.hpp"

namespace anyglm {

struct PairSide {
  ConfidenceSet& set;
  VectorView x;
};

// Whether that largest sum is certain to be below `bar`. `share` is a guess at the best s / D. Sets
// whose levels are not of that form are compared by their own ends.
bool pair_stays_below(PairSide a, PairSide b, double delta, double bar, double share);

}  // namespace anyglm
