// An experiment's rows, in the order of their blocks. A row is `units` units of one arm, and arm 0
// is the control.
#pragma once

#include <vector>

#include "anyglm/common/types.hpp"

namespace anyglm {

// For each covariate, how many levels it has, or 0 if it is a number.
using CovariateLevels = std::vector<Index>;

struct ExperimentRows {
  VectorView arms, totals, units;
  RowsView covariates;  // a column for each: the number, or the level's position
  // Whether a row may hold several units. Its numbers may then be means over them, and so are not
  // used: a prediction must be each unit's own.
  bool grouped;
};

}  // namespace anyglm
