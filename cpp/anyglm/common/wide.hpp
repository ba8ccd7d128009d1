// The type for sums and formulas that need more than a double's precision. It has at least 64
// significant bits on every platform, so every bound and every saved file means the same on all.
#pragma once

#include <cfloat>
#include <cmath>
#include <type_traits>

#include "anyglm/common/double_double.hpp"
#include "anyglm/common/platform.hpp"

namespace anyglm {

// The processor's own type where it has one. Elsewhere `long double` is a double, or is emulated.
using Wide = std::conditional_t<LDBL_MANT_DIG == 64 && platform::kHonoursLongDouble, long double,
                                DoubleDouble>;

inline constexpr double kWideEpsilon = 0x1p-63;

// Call these without `std::`, so that a formula serves doubles and either wide type.
using std::abs, std::exp, std::expm1, std::log1p, std::sqrt;

template <class Real>
Real log_ratio(Real a, Real b) {
  return std::log(a / b);
}

}  // namespace anyglm
