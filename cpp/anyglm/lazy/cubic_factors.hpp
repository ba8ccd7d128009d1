// The factors of E and G in the inequalities of cubic_model.hpp. The guarantee rests on them. Each
// grows with rho, and tests/core/test_cubic_factors.py verifies them in interval arithmetic.
#pragma once

#include <algorithm>

#include "anyglm/common/types.hpp"

namespace anyglm::cubic {

inline constexpr double kLongestStep = 3.5;
// Beyond it the plane's slope for a Bernoulli row can leave [0, 1], and then no factor will do.
inline constexpr double kLongestPlaneStep = 2;

struct Factors {
  double even, skewed;
};

// a0 and a1. The second is above (e^rho - 1 - rho - rho^2 / 2 - rho^3 / 6) / rho^4.
inline Factors value_factors(double rho) {
  const double series = 1 + rho / 5 * (1 + rho / 6 * (1 + rho / 7 * (1 + rho / 8 / (1 - rho / 9))));
  return {-0.0198 + 0.0042 * rho, series / 24 + 0.001};
}

// b0 and b1.
inline Factors plane_factors(double rho) {
  return {0.0225 + 0.002 * rho + 0.0018 * square(square(rho)),
          std::min(-0.039 + 0.0275 * square(rho), 0.044)};
}

}  // namespace anyglm::cubic
