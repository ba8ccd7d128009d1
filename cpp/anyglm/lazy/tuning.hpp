// The guesses of the lazy solvers. They choose which bracket to refine and where to look, so they
// change what an answer costs and never the answer.
#pragma once

#include "anyglm/solve/tuning.hpp"

namespace anyglm::tuning {

namespace tracker {
inline constexpr double kAccuracy = 1e-13;  // of ||theta|| = S
inline constexpr double kNegligibleStep = 1e-10;
inline constexpr int kMaxSteps = 100, kMaxTightenings = 12;
}  // namespace tracker

namespace outer {
// The anchor moves each time the rows have grown by this share, so its passes cost O(1) a row.
inline constexpr double kGrowth = 0.1;
inline constexpr double kAnchorGap = 0.02;  // in loss, from the MLE
// The reach is set this much beyond the ellipsoid, which drifts between rebuilds.
inline constexpr double kHeadroom = 1.25;
inline constexpr int kAttemptsToShrink = 3, kMaxAttempts = 6;
inline constexpr double kStaleFactor = 4, kStaleLoss = 5;
// Where W is singular, a tau that takes a hundredth of the slack keeps the ellipsoid bounded.
inline constexpr double kLeastCurvature = 0.02;
inline constexpr double kAccuracy = 1e-3;
}  // namespace outer

namespace probe {
inline constexpr Index kFromDim = 5;  // below this a Hessian costs little more than a gradient
inline constexpr int kMostPerArm = 4, kPerSweep = 4;
inline constexpr double kFirstAccuracy = 2e-3, kLaterAccuracy = 1e-4;
inline constexpr double kRoughShare = 0.01;  // of the depth, that a rough pass may be off by
inline constexpr double kFirstStiffness = 2, kStiffnessRate = 0.05;
inline constexpr double kLeastStiffness = 1e-3, kMostStiffness = 1e6;
inline constexpr double kAimInside = 0.05;
}  // namespace probe

namespace newton {
inline constexpr double kAccuracy = 1e-9;
inline constexpr int kMaxSteps = 12;
inline constexpr Index kMostAnchors = 32, kMostAnchorEntries = 1 << 21;  // 16 MB of Hessians
// Cosines: an anchor that is worth a look, without and with probes, and one to be replaced.
inline constexpr double kSimilar = 0.8, kSimilarWithProbes = 0.99, kSameDirection = 0.9997;
}  // namespace newton

namespace contest {
inline constexpr std::size_t kCrowd = 64, kSmallCrowd = 16;
inline constexpr double kFirstGuess = 0.3;                 // of the way to the outer bound
inline constexpr double kUnknownDoubt = 0.02;              // of an unrefined arm's bracket
inline constexpr double kLeadsBy = 8, kNarrowEnough = 20;  // divide the tolerance
inline constexpr double kLevelShare = 4;  // U is narrowed once it makes a quarter of a bracket
}  // namespace contest

namespace ellipsoid {
inline constexpr int kMaxRefinements = 30;
inline constexpr double kAccuracy = 1e-10;
inline constexpr double kUsefulRho = 2;
}  // namespace ellipsoid

}  // namespace anyglm::tuning
