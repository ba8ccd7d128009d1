// A number kept as the sum of two doubles, and so to about 32 digits (Dekker, 1971).
#pragma once

#include "anyglm/common/product_error.hpp"

namespace anyglm {

struct Twofold {
  double high = 0, low = 0;

  // The sum of two doubles, with nothing rounded.
  static Twofold sum(double a, double b) {
    const double total = a + b, part = total - a;
    return {total, (a - (total - part)) + (b - part)};
  }

  void add_product(double a, Twofold b) {
    const double product = a * b.high;
    const Twofold total = sum(high, product);
    *this = sum(total.high, total.low + low + product_error(a, b.high) + a * b.low);
  }

  void subtract_product(Twofold a, Twofold b) {
    low -= a.low * b.high;
    add_product(-a.high, b);
  }

  Twofold over(Twofold divisor) const {
    const double first = high / divisor.high;
    Twofold rest = *this;
    rest.add_product(-first, divisor);
    return sum(first, rest.high / divisor.high);
  }
};

}  // namespace anyglm
