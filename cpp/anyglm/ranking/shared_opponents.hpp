// Orders that need no fixed point. If item i is at most g above item k, then against any one
// opponent its fitted win rate exceeds k's by at most tanh(g / 4). So if i's rate over all its
// votes exceeds k's by more than luck and the difference between their opponents can explain, i is
// above k. This decides the first pairs of a board whose votes are still too few to bound every
// score.
#pragma once

#include "anyglm/ranking/vote_noise.hpp"

namespace anyglm {

// Improves bounds on the scores for the pairs that they leave open, and says if it ordered any.
bool order_by_shared_opponents(const Votes& votes, const VoteNoise& noise, const Vector& shown,
                               ScoreBounds& bounds);

}  // namespace anyglm
