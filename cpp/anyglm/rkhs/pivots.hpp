// Chooses the points whose kernel functions span the features, by pivoted Cholesky: the next is the
// one that the earlier ones explain least. Any choice is valid, so nothing here is certified.
#pragma once

#include <vector>

#include "anyglm/common/errors.hpp"
#include "anyglm/rkhs/kernel_function.hpp"

namespace anyglm {

inline constexpr Index kMaxRank = kMaxDim - 1;  // one coordinate is the residual's
inline constexpr Index kMaxPoints = 100'000;
inline constexpr Index kMaxFeatureEntries = 20'000'000;  // points times rank

void check_points(const RowsView& points);

// Stops once no point has a residual above this share of the largest sqrt(k(x, x)). With a share of
// zero it takes every distinct point.
std::vector<Index> choose_pivots(const KernelFunction& kernel, const RowsView& points,
                                 double cutoff);

}  // namespace anyglm
