// How many roundings lie behind a sum over the rows, in units of epsilon. One addition errs by at
// most epsilon / 2 of the sum of the absolute values. Every certificate rests on these counts.
#pragma once

#include "anyglm/likelihood/row_store.hpp"

namespace anyglm {

// One row's formula and a sum across lanes.
inline constexpr double kFormulaError = 8;

// Each of at least two lanes adds its own rows of a chunk.
inline double chain_within(Index rows) { return double(std::min(rows, RowStore::kChunkRows)) / 4; }

// A pass adds to its results once for each tile, and may start and end with a part of one.
inline double chain_across(Index rows) { return double(rows / kernel::kTileRows + 2) / 2; }

// Sparse rows are added one by one: to a tile's gradient, and straight to the Hessian.
inline double chain_of_sparse(Index rows) { return double(rows) / 2; }

// Heavy rows are added in the wide type.
inline double chain_of_heavy(Index rows) { return double(rows) * (kWideEpsilon / kEpsilon); }

// A gradient that holds heavy rows takes at most this many light ones in one go.
inline constexpr Index kMostRowsAfterHeavy = 64;

}  // namespace anyglm
