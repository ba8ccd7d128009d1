// What a product of two doubles loses to rounding.
#pragma once

#include <cmath>

namespace anyglm {

// Exactly a b less its rounded value, if the numbers lie between 1e-290 and 1e300.
inline double product_error(double a, double b) {
#ifdef __FP_FAST_FMA
  return std::fma(a, b, -(a * b));
#else
  // Dekker (1971). A library's fma will not do: MinGW's is right only to 2^-77 of the product.
  const auto upper_half = [](double x) {
    const double scaled = 0x1.0000002p27 * x;
    return scaled - (scaled - x);
  };
  const double a1 = upper_half(a), a2 = a - a1, b1 = upper_half(b), b2 = b - b1;
  return ((a1 * b1 - a * b) + a1 * b2 + a2 * b1) + a2 * b2;
#endif
}

}  // namespace anyglm
