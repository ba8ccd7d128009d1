// Bounds on all differences of the true scores that hold at all times, with probability 1 - delta.
//
// A pass (range_map.hpp) turns ranges for the meetings into new ones. Suppose that the new lie
// strictly inside the old, wherever those are finite. The solutions for s G, as s goes from 0 to 1,
// form a path from the shown scores to the true ones. It starts inside the ranges, and the pass
// shows that it never touches their ends. So the true scores lie inside.
#pragma once

#include "anyglm/ranking/votes.hpp"

namespace anyglm {

// Any `shown` scores are valid, and they lie inside the bounds.
ScoreBounds exact_bounds(const Votes& votes, const Vector& shown, double delta);

}  // namespace anyglm
