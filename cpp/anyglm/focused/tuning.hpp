// Guesses that change the width or the speed of a focused interval, never its validity.
#pragma once

#include <algorithm>

#include "anyglm/common/types.hpp"

namespace anyglm::tuning {

// The joint set's share of delta. It adds log(1 / share) to a squared radius that grows with the
// dimension, so the joint ends move out by under a tenth.
inline double joint_share(Index dim) { return std::clamp(2 / double(dim), 0.25, 0.5); }

inline constexpr double kFocusKnee = 0.03;  // of the stakes' prior: about the least effect sought

// The guide is refitted when the rows, or the information, have grown by this share.
inline constexpr double kGuideGrowth = 0.1;
inline constexpr int kGuideSteps = 8;
inline constexpr double kTrustedChange = 0.5;  // in a predictor, for a Newton step without a pass

inline constexpr double kSafeChange = 1.75;  // up to here phi < 1, so a full step lowers the loss

// Without a bound, the guide's prior gives a typical predictor this variance. Its frame is made
// anew if the rows are still few or have outgrown it, but not before they have grown by a quarter.
inline constexpr double kGuideVariance = 16, kLeastFrameGrowth = 1.25, kMostFrameSquares = 4;
inline constexpr Index kFrameRowsPerDim = 8;

// The weights. They are about +-1/2 for a balanced treatment.
inline constexpr double kLargestWeight = 0.55;
inline constexpr double kRebalancing = 10;
inline constexpr Index kRowsForScale = 2048;
inline constexpr double kIdentified = 0.25;  // of the prior variance, before which no bet is made
// The growth in rows after which the weights' gradient is summed anew; more for a still guide.
inline constexpr double kRecountGrowth = 1.5, kSettledRecountGrowth = 4;
inline constexpr Index kAlwaysRecountRows = 4096;

// The enclosing ellipsoid is shrunk until it keeps this share of the curvature, or stops gaining.
inline constexpr double kEnoughCurvature = 0.9, kLeastShrinkage = 0.99;
inline constexpr int kMostShrinkings = 12;
inline constexpr double kShortReach = 0.25;  // of a row, within which cruder bounds on mu' will do
inline constexpr double kEnoughByWorstRow = 0.7;  // the rows are then so many that it matters less

// The convex floor is tried if, this many standard errors out, the quadratic one loses more than
// this share of what the convex one must.
inline constexpr double kTypicalDistance = 4, kConvexWorthTrying = 0.6;
inline constexpr int kConvexSteps = 40, kConvexHalvings = 20;
inline constexpr double kConvexTolerance = 1e-4;  // of the floor's rise, and in units of the loss
inline constexpr double kShortConvexMove = 3;     // its squared length, in standard errors

// How far out in the enclosure to look for a point of the joint set.
inline constexpr double kWitnessShare = 0.55;

// A p-value is refined until its logarithm is known to this share.
inline constexpr double kLogPValueTolerance = 0.03;
inline constexpr int kPValueSteps = 5;
inline constexpr double kPastJointPValue = 0.25;

// The ledger's grid ends at 1, and the cruder bounds divide by 1 - reach.
static_assert(kLargestWeight <= 1 && kShortReach < 1);

}  // namespace anyglm::tuning
