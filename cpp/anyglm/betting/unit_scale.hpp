// Responses within known bounds, mapped to [0, 1] for the bet and back for the answer.
#pragma once

#include <algorithm>
#include <cmath>

#include "anyglm/common/errors.hpp"

namespace anyglm {

class UnitScale {
 public:
  explicit UnitScale(Bracket bounds) : low_(bounds.lower), range_(bounds.width()) {
    const double size = std::max(std::abs(bounds.lower), std::abs(bounds.upper));
    if (!(size <= kMaxMagnitude && range_ >= 1 / kMaxMagnitude)) {
      fail("bounds must be finite, at most ", kMaxMagnitude, " in size, and in rising order, got (",
           bounds.lower, ", ", bounds.upper, ")");
    }
  }

  double low() const { return low_; }
  double range() const { return range_; }

  // The total of `units` responses, on the unit scale.
  double to_unit(double total, double units = 1) const {
    return std::clamp((total - units * low_) / range_, 0.0, units);
  }

  // Bounds the rounding of a mean on its way to the unit scale and back, in the response's units.
  double error() const { return 8 * kEpsilon * (std::abs(low_) + range_); }

 private:
  double low_, range_;
};

}  // namespace anyglm
