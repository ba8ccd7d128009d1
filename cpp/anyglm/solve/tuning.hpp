// The guesses of the solvers from scratch. Each decides where to look or when to stop. A poor one
// costs time, or leaves a bound wide and reported as such; none can make a bound wrong.
#pragma once

#include "anyglm/common/types.hpp"

namespace anyglm::tuning {

// Numbers that agree to this share are the same but for rounding.
inline constexpr double kResolution = 4 * kEpsilon;

namespace model {
inline constexpr double kFullAccuracy = 2 * kEpsilon;  // of ||theta|| = S in a model's solution
inline constexpr double kMostLeak = 0.9;               // any value below 1 gives a valid bound
inline constexpr double kSmallError = 1e-6;  // with less rounding, a quick bound is good enough
// The extra multipliers of the ball that are tried where H is singular, as shares of the loss.
inline constexpr double kFirstShare = 1e-9, kShareGrowth = 30, kLargestDrop = 100,
                        kShareOfDrop = 10;
inline constexpr double kDistanceGuess = 1.25;  // the guessed distance is checked afterwards
}  // namespace model

namespace descent {
inline constexpr double kFirstDamping = 1e-13, kDampingGrowth = 100, kLastDamping = 1e-6;
inline constexpr double kGradientNoise = 1e-11;
inline constexpr double kSureRho = 0.5;  // below it the full Newton step descends
// Shares of the first slope: the decrease asked for, an overshoot, and a step that fell short.
inline constexpr double kArmijo = 1e-4, kOvershot = -0.5, kFellShort = 0.3;
inline constexpr int kMaxDoublings = 100, kMaxCuts = 120;
inline constexpr double kAtBoundary = 1e-9;
inline constexpr double kNearMinimum = 0.2;  // of the decrease so far, or of 1
inline constexpr double kLatestCrossing = 0.9, kWideBracket = 8;
}  // namespace descent

namespace mle {
inline constexpr int kMaxSteps = 1000;
inline constexpr int kMaxPolishingSteps = 40;  // after the loss is certified, to place theta
inline constexpr double kShortStep = 0.3, kNegligibleStep = 1e-11, kNegligibleDecrease = 1e-120;
inline constexpr double kCertifyBelow = 1e-3;  // of the expected decrease
inline constexpr double kAimedGap = 1e-9, kAimedNoises = 8;
inline constexpr int kIdleStepsUncertified = 4;
inline constexpr double kAlignAboveGap = 1e-7, kAlignAboveNoises = 30;
inline constexpr double kDearAlignment = 5e7, kMostGapIfDear = 0.01;  // the first is rows times d^2
inline constexpr double kEqualLoss = 1e-10, kCurvatureAsLoss = 1e-8;  // in choosing the least norm
// The sample that starts a large fit. Its stride is prime, so that regular patterns are all met.
inline constexpr Index kStride = 61, kSampleRows = 1000, kSampleRowsPerDim = 50;
inline constexpr double kSampleGap = 0.1;
inline constexpr int kSampleSteps = 30;
}  // namespace mle

namespace support {
inline constexpr double kOvershoot = 0.5;  // how far above U to expand, as a share of the depth
inline constexpr double kNearShare = 0.8, kLongestRetreat = 0.99;
inline constexpr int kMaxRetreats = 24, kPatientRetreats = 12;
inline constexpr double kAimedShare = 0.01;  // of the tolerance
inline constexpr double kRoundingShare = 4, kRoundingGaps = 8;
inline constexpr double kProgress = 0.7;  // a step that leaves more of the gap is idle
inline constexpr int kMaxNewtonSteps = 60, kPatience = 4, kPatienceOnPath = 2;
inline constexpr int kMaxAlignedAttempts = 3;
inline constexpr double kAimFurtherIn = 1.5;
inline constexpr double kNoticeablePressure = 1e-3, kSameBound = 1e-13;
// After a shorter step one Hessian is enough anyway. Few rows cost less than a second model.
inline constexpr Index kSteerFromRows = 512;
inline constexpr double kSteerFromRho = 0.3, kMostGrowth = 0.5;
}  // namespace support

namespace secant {
// Below these sizes a pass for the Hessian costs little more than the gradients that replace it.
inline constexpr Index kFromDim = 12, kFromRows = 2048, kFromRowsPerEntry = 8;
inline constexpr double kMostRho = 6;  // beyond it the certificate's e^rho asks too much of the aim
inline constexpr double kMostSurprise = 8;
inline constexpr double kRoughFloor = 1e-4;  // single precision aims no better
inline constexpr int kMostPasses = 10, kPerSweep = 16;
inline constexpr Index kKeepRowsFromSweeps = 8;  // then the rows stay in single precision too
}  // namespace secant

namespace barrier {
inline constexpr Index kSteps = 400, kStepsPerDim = 30;
inline constexpr int kMaxStages = 40, kIdleStages = 5, kIdleSteps = 3;
inline constexpr double kGapShrink = 8, kSlackShrink = 10;
inline constexpr double kSmallGap = 1e-3;  // as a share of the bracket
inline constexpr double kCentred = 1e-3, kNoDecrease = 1e-14;
}  // namespace barrier

namespace membership {
inline constexpr Index kMaxAnchors = 64;
inline constexpr Index kAnchorsUpToDim = 6;     // beyond, too few parameters have a near neighbour
inline constexpr Index kAnchorsFromRows = 256;  // below, a pass costs less than a look-up
inline constexpr int kSweep = 16;
inline constexpr double kPassWithinErrors = 100;  // a closer call gets its own pass
}  // namespace membership

}  // namespace anyglm::tuning
