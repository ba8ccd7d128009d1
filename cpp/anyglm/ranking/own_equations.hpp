// Each coordinate's own equation, from one side. With a line under each of its rises, it bounds how
// far the coordinate lies beyond an average p_j.D over its opponents:
//
//   sign (D_j - p_j.D) <= weight_j G_j + offset_j.
#pragma once

#include "anyglm/ranking/range_map.hpp"

namespace anyglm {

struct OwnEquations {
  // Only the meetings with a positive entry in `information` get a line that rises.
  OwnEquations(const ScoreEquation& equation, const ScoreRanges& ranges, const Vector& information,
               double sign);

  Vector weights, offsets;
  Matrix averages;  // column j is sign p_j
};

}  // namespace anyglm
