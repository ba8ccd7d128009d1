// One pass of the exact bound. Let D be the true scores less the shown ones, z a meeting's x times
// the shown scores, n its votes, and t = x.D. The true scores are defined by
//
//   G = sum x rise(t),        rise(t) = n (sigmoid(z + t) - sigmoid(z)),
//
// where G = surplus + Z: the items' points less those that the shown scores expect, plus the noise.
// If every t lies in a given range, each rise lies between two lines, and this equation bounds
// every D_i - D_k. docs/theory/ranking.md has the argument.
#pragma once

#include "anyglm/ranking/network.hpp"
#include "anyglm/ranking/rise_curve.hpp"
#include "anyglm/ranking/vote_noise.hpp"

namespace anyglm {

// What a pass takes as given.
struct ScoreRanges {
  std::vector<RiseCurve> curves;  // one for each meeting; its range holds 0
  Bracket advantage;              // of its entry of D
};

// What stays the same from pass to pass. The bounds hold for s G too, for every s in [0, 1].
struct ScoreEquation {
  const Votes& votes;
  VoteNoise noise;
  Vector surplus;
  Vector rounding;  // covers that of any sum over a coordinate's meetings, in points
};

// Bounds on D within each of the groups that the meetings with finite ranges join.
struct LinkedBounds {
  ItemGroups groups;
  ScoreBounds bounds;
};
LinkedBounds bound_linked_items(const ScoreEquation& equation, const ScoreRanges& ranges);

// Improves the bounds on D between items of different groups, from the groups' total points. This
// also gives one-sided bounds, as for an item that has never lost.
void bound_between_groups(const ScoreEquation& equation, const ScoreRanges& ranges,
                          const ItemGroups& groups, ScoreBounds& bounds);

}  // namespace anyglm
