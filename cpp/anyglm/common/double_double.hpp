// A number held as the sum of two doubles, after Dekker (1971). Arithmetic errs by a few parts in
// 2^104, and the functions by less than 2^-66, relative to the result. The range is a double's:
// beyond 1e300 or below 1e-290 the second half may be lost.
#pragma once

#include <cmath>

#include "anyglm/common/product_error.hpp"

namespace anyglm {

class DoubleDouble {
 public:
  constexpr DoubleDouble(double value = 0) : high_(value), low_(0) {}
  explicit constexpr operator double() const { return high_; }

  friend DoubleDouble operator-(DoubleDouble a) { return {-a.high_, -a.low_}; }
  friend DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + -b; }

  friend DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
    const DoubleDouble highs = sum(a.high_, b.high_), lows = sum(a.low_, b.low_);
    const DoubleDouble first = joined(highs.high_, highs.low_ + lows.high_);
    return joined(first.high_, first.low_ + lows.low_);
  }

  friend DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
    const double high = a.high_ * b.high_;
    return joined(high, product_error(a.high_, b.high_) + (a.high_ * b.low_ + a.low_ * b.high_));
  }

  friend DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
    const double first = a.high_ / b.high_;
    return joined(first, (a - b * first).high_ / b.high_);
  }

  DoubleDouble& operator+=(DoubleDouble b) { return *this = *this + b; }
  DoubleDouble& operator-=(DoubleDouble b) { return *this = *this - b; }
  DoubleDouble& operator*=(DoubleDouble b) { return *this = *this * b; }

  friend bool operator==(DoubleDouble a, DoubleDouble b) {
    return a.high_ == b.high_ && a.low_ == b.low_;
  }
  friend bool operator!=(DoubleDouble a, DoubleDouble b) { return !(a == b); }
  friend bool operator>(DoubleDouble a, DoubleDouble b) { return b < a; }
  friend bool operator<(DoubleDouble a, DoubleDouble b) {
    return a.high_ < b.high_ || (a.high_ == b.high_ && a.low_ < b.low_);
  }

  friend DoubleDouble abs(DoubleDouble a) { return a.high_ < 0 ? -a : a; }

  friend DoubleDouble sqrt(DoubleDouble a) {
    const double root = std::sqrt(a.high_);
    return joined(root, (a - DoubleDouble(root) * root).high_ / (2 * root));
  }

  friend DoubleDouble ldexp(DoubleDouble a, int exponent) {
    return joined(std::ldexp(a.high_, exponent), std::ldexp(a.low_, exponent));
  }

 private:
  constexpr DoubleDouble(double high, double low) : high_(high), low_(low) {}

  // Exactly a + b, unless it overflows.
  static DoubleDouble sum(double a, double b) {
    const double high = a + b, from_b = high - a;
    return {high, (a - (high - from_b)) + (b - from_b)};
  }

  // The same for |large| >= |small|. An overflow leaves a NaN in the small part, which is dropped.
  static DoubleDouble joined(double large, double small) {
    const double high = large + small;
    if (!std::isfinite(high)) return std::isfinite(small) ? high : large;
    return {high, small - (high - large)};
  }

  double high_, low_;
};

DoubleDouble exp(DoubleDouble x);
DoubleDouble expm1(DoubleDouble x);
// For -1/2 <= x <= 1.
DoubleDouble log1p(DoubleDouble x);
// log(a / b) for positive a and b, to 2^-66 (1 + |log(a / b)|), even where the ratio overflows.
DoubleDouble log_ratio(DoubleDouble a, DoubleDouble b);

}  // namespace anyglm
