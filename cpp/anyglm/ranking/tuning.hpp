// Guesses that change widths, speed or the choice of pairs. The exact guarantee rests on none.
#pragma once

namespace anyglm::tuning {

// The prior variance of a score is this share of the top score, kept between these two values.
inline constexpr double kPriorPerTopScore = 0.5, kLeastScorePrior = 0.01, kMostScorePrior = 4;
inline constexpr double kAdvantagePrior = 1;

// The first so many items to join get equal shares of delta.
inline constexpr int kEarlyItems = 16;
// The ellipsoid's share of delta, and the share of an item's bet that guesses 0, and that
// guesses 1.
inline constexpr double kEllipsoidShare = 0.05, kLopsidedShare = 0.03;
inline constexpr double kVoteKnee = 0.03;  // of the stakes' prior

// The search for a fixed point widens each end by this factor, and gives up on an end that is
// wider than this, or that still grows after so many passes.
inline constexpr double kRangeGrowth = 1.04, kWidestRange = 10;
inline constexpr int kPatientPasses = 30;
// It then narrows the ranges, until a pass gains less than this share.
inline constexpr double kLeastNarrowing = 0.002;
inline constexpr int kMostNarrowingPasses = 8;
// Shared opponents are compared again while that orders more pairs, at most so often.
inline constexpr int kMostOpponentPasses = 4;
// Up to this many operations in a pass, each pair of items gets sums of its own.
inline constexpr double kPairwiseWork = 3e8;

// The asymptotic method is tuned to differences of this size, in log odds.
inline constexpr double kScoreEffect = 1.5;
// It blends the measured variance with a coin's, at this many clusters for a unit of leverage.
// An item's meetings have a leverage of about 2.
inline constexpr double kCoinsPerLeverage = 4;

// A batch of pairs is drawn from the best so many.
inline constexpr int kShortlist = 1 << 20;

}  // namespace anyglm::tuning
