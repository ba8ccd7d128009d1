// A mean that follows drift, to serve as a guess. A poor guess costs width, never validity.
#pragma once

#include <algorithm>

namespace anyglm {

// The share of a recent mean that goes to `units` new values, after `earlier` ones.
inline double share_of_recent_mean(double earlier, double units) {
  constexpr double kMemory = 1000;  // the guess's own noise then adds 0.1% to the variance
  return units / (std::min(earlier, kMemory) + units);
}

}  // namespace anyglm
