// DoubleDouble's operations, for ctypes. A number is passed as its two halves.
#include "anyglm/common/double_double.hpp"

extern "C" void apply(int operation, const double* halves, double* out) {
  using anyglm::DoubleDouble;
  const DoubleDouble a = DoubleDouble(halves[0]) + halves[1],
                     b = DoubleDouble(halves[2]) + halves[3];
  const auto result = [&] {
    switch (operation) {
      case 0:
        return a + b;
      case 1:
        return a * b;
      case 2:
        return a / b;
      case 3:
        return sqrt(a);
      case 4:
        return exp(a);
      case 5:
        return expm1(a);
      case 6:
        return log1p(a);
      default:
        return log_ratio(a, b);
    }
  }();
  out[0] = double(result), out[1] = double(result - out[0]);
}
