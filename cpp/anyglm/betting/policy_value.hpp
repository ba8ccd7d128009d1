// The value of a target policy from another's log (Waudby-Smith, Wu, Ramdas, Karampatziakis and
// Mineiro, arXiv 2210.10768). With w = target / logged and r in [0, 1], w r is at least 0 and has
// at most the policy's value as its mean. A bet on it gives the lower end, and one on w (1 - r) the
// upper end.
#pragma once

#include "anyglm/common/types.hpp"

namespace anyglm {

struct PolicyValue {
  double estimate;
  Bracket interval;  // its ends cross if the log contradicts its own propensities
};

// The arguments have one length. Rewards lie within `bounds`, logged in (0, 1], target in [0, 1].
PolicyValue policy_value(const VectorView& rewards, const VectorView& logged,
                         const VectorView& target, Bracket bounds, double delta);

}  // namespace anyglm
