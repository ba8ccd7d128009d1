// Which pairs of items to ask about next. The fit is taken as normal, with the covariance V. Each
// difference a between two items has a weight c_a, which says how much is at stake in it. A vote on
// the difference x lowers the sum of c_a a'Va by
//
//   gain(x) = sum c_a (a'Vx)^2 / (1 / information + x'Vx),
//
// and the pair with the largest gain is asked. Unless the caller gives weights, a difference with
// the variance v that lies z standard errors from 0 has c = ((1 + z^2 / 4)^-2 + 1 / (2 d)) / v, for
// d coefficients. The first term counts while its order is open, and the second keeps two tied
// items from taking every vote. No guarantee rests on the choice.
#pragma once

#include <optional>
#include <vector>

#include "anyglm/families/family.hpp"

namespace anyglm {

using ItemPair = std::pair<Index, Index>;

// The items as the fit sees them.
struct FittedItems {
  Matrix points;  // a column for each, so that the variance of a difference is a squared distance
  Vector scores;
};

// For items with these features, from an MLE and the Hessian there. The ridge shrinks the
// scores too, so that a run of wins does not make a vote look useless.
FittedItems fitted_items(const RowsView& features, const VectorView& mle, const Matrix& hessian,
                         double ridge);

// Only one item's margins over the others count, with a weight for each.
struct LeaderWeights {
  Index leader;
  Vector weights;
};

// Each pair's expected information is counted before the next is chosen. No candidates means all
// pairs. Of equally good pairs, the earliest is taken.
std::vector<ItemPair> choose_pairs(const FittedItems& items, const Family& family, Index count,
                                   const std::vector<ItemPair>& candidates = {},
                                   const std::optional<LeaderWeights>& leader = std::nullopt);

}  // namespace anyglm
