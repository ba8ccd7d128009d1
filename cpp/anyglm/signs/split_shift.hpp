// Two groups whose shares change along the rows while the baseline drifts. Pooling the rows then
// credits the drift to the group that has more of the later ones.
//
// The rows are cut into periods. With h = n_A n_B / (n_A + n_B) for the pooled rows, and h_s the
// sum of the periods' own, the bias is h (pooled difference - weighted mean of the periods'
// differences). Without drift it has mean 0 and the variance h (h / h_s - 1), times one unit's.
#pragma once

#include <vector>

#include "anyglm/signs/sign.hpp"

namespace anyglm {

using RowList = std::vector<Index>;  // in rising order

// The baseline is sum(scores) / sum(information): a mean response, or a model's mean residual.
struct ScoredRows {
  VectorView totals, units, scores, information;
};

struct SplitShift {
  double bias = 0, variance = 0;  // both 0 unless the shares change far beyond chance
};

// Whether the k-th rows of two groups seem to belong together, as the totals of one day or country.
bool are_paired(const VectorView& units, const RowList& first, const RowList& second);

SplitShift split_shift(const ScoredRows& rows, const RowList& first, const RowList& second);

// For a fitted model: whether any group's comparison with group 0 has a bias that is large and far
// beyond chance. `variance` is that of a score with information 1.
bool has_split_shift(const ScoredRows& rows, const std::vector<RowList>& groups, double variance);

}  // namespace anyglm
