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
// While rows are few beside d, its O(d^3) costs more than passes do, and it waits longer.
inline constexpr double kRowsPerDim = 0.25, kMostGrowth = 0.5;
inline constexpr double kAnchorGap = 0.1;  // in loss, from the MLE
// The reach is set this much beyond the ellipsoid, which drifts between rebuilds.
inline constexpr double kHeadroom = 1.15;
inline constexpr int kAttemptsToShrink = 3, kMaxAttempts = 6;
inline constexpr double kStaleFactor = 4, kStaleLoss = 5;
// Where W is singular, a tau that takes a hundredth of the slack keeps the ellipsoid bounded.
inline constexpr double kLeastCurvature = 0.02;
inline constexpr double kAccuracy = 2e-2;  // of ||theta|| = S; the bound errs by its square
inline constexpr double kTauRate = 0.1;
// The reach follows the ellipsoid's shape once its shortest semi-axis is below this share of S.
inline constexpr double kUsefulAxis = 0.5;
// A second bowl is tried if the last one met so many arms, and if it would touch this share of the
// squared radius away.
inline constexpr Index kQuestionsPerDim = 4;
inline constexpr double kLeastMove = 0.02;
inline constexpr double kFirstMerge = 1.0 / 64, kMergeStep = 1.5;  // the first is of r^2 / S^2
inline constexpr int kMostMerges = 40;
}  // namespace outer

namespace screen {
inline constexpr Index kRememberFromDim = 32;  // below this, to compare costs much of a rotation
}  // namespace screen

namespace faces {
inline constexpr double kViolation = 1e-10;  // of S
inline constexpr double kCloseToWorst = 0.3;
inline constexpr double kDependent = 1e-7;  // of a normal, outside the span of the active ones
inline constexpr int kStepsPerDim = 4, kMoreSteps = 10;
inline constexpr double kAccuracy = 1e-3;  // of ||theta|| = S
inline constexpr int kMostShifts = 6;
}  // namespace faces

namespace interior {
// A bracket is left to the interior point if it spans so much of the longest row's predictor, or
// less once a few Newton steps have been tried.
inline constexpr double kFromWidth = 150, kFromWidthAfterNewton = 1;
inline constexpr int kNewtonSteps = 3;
inline constexpr Index kMostRows = 1 << 17;                  // 16 MB of numbers
inline constexpr double kFirstGap = 5e-3, kLastGap = 1e-11;  // of the score's rise from the centre
inline constexpr double kFirstSmoothing = 0.2;               // of a usual predictor
inline constexpr double kFirstMultiplier = 10;
inline constexpr double kBallWeight =
    0.3;  // of all the rows' barriers; it keeps steps off the sphere
inline constexpr double kToBoundary = 0.95, kLeastCentring = 0.02;
inline constexpr int kMostSteps = 50;
}  // namespace interior

namespace probe {
inline constexpr Index kFromDim = 5;  // below this a Hessian costs little more than a gradient
inline constexpr int kMostPerArm = 4, kPerSweep = 8;
inline constexpr double kFirstAccuracy = 6e-3, kLaterAccuracy = 1e-4;
// A rough pass may be off by this share of a bracket. Before any reading, a bracket counts as this
// share of the depth.
inline constexpr double kRoughShare = 0.1, kFirstGap = 0.2;
inline constexpr Index kRoughFromRows = 128;
inline constexpr double kFirstStiffness = 1, kLearningRate = 0.05;
inline constexpr double kLeastRatio = 0.2, kMostKeptRatio = 4, kMostLift = 0.9;
inline constexpr double kLeastStiffness = 0.3, kMostStiffness = 1e6;
// Factors by which one reading may change a curvature.
inline constexpr double kLeastChange = 0.5, kMostChange = 2, kMostSecantChange = 4;
// An axis learns from a step that has this share along it, unless the readings' doubt drowns that.
inline constexpr double kSecantDamping = 0.1, kSecantDoubt = 10;
inline constexpr double kAimInside = 0.05;
inline constexpr Index kMostRememberedEntries = 1 << 16;  // of the arms; 4 MB of probes
inline constexpr Index kMostPlaneEntries = 1 << 19;       // 8 MB of planes
}  // namespace probe

namespace cubic {
// Costs in cycles: of a pass, of a reading, and of taking one row into the sums.
inline constexpr double kPassPerRow = 1.2, kPassPerEntry = 0.2;
inline constexpr double kReading = 700, kReadingPerSum = 0.5;
inline constexpr double kRow = 200, kRowPerSum = 0.1;
inline constexpr Index kMostDim = 80, kMostDimWithFourth = 40;  // 6 MB of sums and factors
// The first sums are built once passes have cost this share of them, since more will follow.
inline constexpr double kFirstPrice = 0.1;
inline constexpr double kUsefulRho = 3.2;
// If not all the rows are within that, this share may be left out to bring the rest within the
// next.
inline constexpr double kLongShare = 0.1, kUsefulRhoOfMost = 2.5;
inline constexpr double kLeaveOutFromSaving = 4;  // a pass over a reading, which costs more then
inline constexpr double kHarmlessRho = 2, kLeverageHeadroom = 2;  // no such row is left out
inline constexpr Index kSurveyedRows = 128;
inline constexpr Index kRowsAtOnce = 32;
inline constexpr double kMostUnsummed = 0.5;
// The centre moves once the MLE has left it by this squared distance in H, and the rows have grown.
inline constexpr double kDriftPerDim = 1, kLeastGrowth = 1.2;
inline constexpr int kMostPerArm = 4;
inline constexpr double kOwnShare = 0.3;
inline constexpr Index kStagesFromDim = 12;  // below, a sum of fourth order costs less than a bound
}  // namespace cubic

namespace newton {
inline constexpr double kAccuracy = 1e-9;
inline constexpr int kMaxSteps = 12;
inline constexpr Index kMostAnchors = 32, kMostAnchorEntries = 1 << 21;  // 16 MB of Hessians
// Cosines: an anchor that is worth a look, without and with probes, and one to be replaced.
inline constexpr double kSimilar = 0.8, kSimilarWithProbes = 0.99, kSameDirection = 0.998;
}  // namespace newton

namespace contest {
inline constexpr std::size_t kCrowd = 64, kSmallCrowd = 16;
inline constexpr double kFirstGuess = 0.5;                 // of the way to the outer bound
inline constexpr double kUnknownDoubt = 0.02;              // of an unrefined arm's bracket
inline constexpr double kLeadsBy = 8, kNarrowEnough = 20;  // divide the tolerance
inline constexpr double kLevelShare = 4;     // U is narrowed once it makes a quarter of a bracket
inline constexpr double kDepthShare = 0.25;  // or this share of the set's depth
}  // namespace contest

namespace ranking {
inline constexpr Index kFewPicks = 64;
inline constexpr Index kTogetherFromRows = 4096;        // fewer stay in the cache between passes
inline constexpr Index kMostComparisons = 100'000'000;  // beyond, solving every arm is no slower
}  // namespace ranking

namespace ellipsoid {
inline constexpr int kMaxRefinements = 30;
inline constexpr double kAccuracy = 1e-10;
inline constexpr double kUsefulRho = 2;
}  // namespace ellipsoid

}  // namespace anyglm::tuning
