// The fixed stakes u that every bet is averaged over, and their prior weights.
#pragma once

#include <array>

namespace anyglm {

// Stake k is kLargestStake 2^(-k/2), and stake kStakeSizes + k is its negative. All are below 1 in
// size, so 1 + u a is positive for every deviation a in [-1, 1].
inline constexpr int kStakeSizes = 48;
inline constexpr int kStakes = 2 * kStakeSizes;
inline constexpr double kLargestStake = 0.95;

using PerStake = std::array<double, kStakes>;

const PerStake& stakes();

// The logarithms of weights that sum to at most 1: even in log |u| above `knee`, and proportional
// to |u| below it. Any knee is valid. The best stake is about 3.5 over the standard deviation of
// the total, so a small knee suits much data.
PerStake stake_prior(double knee);

}  // namespace anyglm
