#include "anyglm/common/double_double.hpp"

#include <algorithm>
#include <array>

namespace anyglm {
namespace {

constexpr int kStepsPerDoubling = 64;

DoubleDouble log_two() { return DoubleDouble(0x1.62e42fefa39efp-1) + 0x1.abc9e3b39803fp-56; }

// 2^(step / 64) - 1 for |step| <= 32, by its series.
DoubleDouble growth_of_steps(int step) {
  static const auto table = [] {
    std::array<DoubleDouble, kStepsPerDoubling + 1> values;
    for (int i = 0; i <= kStepsPerDoubling; ++i) {
      const DoubleDouble x = log_two() * (double(i) / kStepsPerDoubling - 0.5);
      for (int power = 24; power > 0; --power) values[i] = (values[i] + 1) * x / power;
    }
    return values;
  }();
  return table[step + kStepsPerDoubling / 2];
}

// e^x = 2^doublings (1 + growth), with |log(1 + growth)| about log(2) / 2 at most.
struct Exponential {
  int doublings;
  DoubleDouble growth;
};

Exponential split_exponential(DoubleDouble x) {
  if (std::isnan(double(x))) return {0, x};
  x = std::clamp(x, DoubleDouble(-800), DoubleDouble(800));  // beyond, it is 0 or infinite
  const double steps = std::round(double(x) * (kStepsPerDoubling / double(log_two())));
  const double doublings = std::round(steps / kStepsPerDoubling);
  const DoubleDouble rest = x - log_two() * (steps / kStepsPerDoubling);
  // |rest| < 0.0055, so the terms from the cube on are 5e-6 of it, and a double holds them.
  const double r = double(rest);
  double tail = 0;
  for (const double factorial : {40320., 5040., 720., 120., 24., 6.})
    tail = (tail + 1 / factorial) * r;
  const DoubleDouble small = rest + rest * rest * (DoubleDouble(0.5) + tail);
  const DoubleDouble large = growth_of_steps(int(steps - kStepsPerDoubling * doublings));
  return {int(doublings), large + small + large * small};
}

}  // namespace

DoubleDouble exp(DoubleDouble x) {
  const auto [doublings, growth] = split_exponential(x);
  return ldexp(growth + 1, doublings);
}

DoubleDouble expm1(DoubleDouble x) {
  const auto [doublings, growth] = split_exponential(x);
  return doublings == 0 ? growth : ldexp(growth + 1, doublings) - 1;
}

// One step of Newton's method doubles the digits of a double's answer.
DoubleDouble log1p(DoubleDouble x) {
  const double guess = std::log1p(double(x));
  return DoubleDouble(guess) + double(x - expm1(DoubleDouble(guess))) / (1 + double(x));
}

DoubleDouble log_ratio(DoubleDouble a, DoubleDouble b) {
  int above, below;
  std::frexp(double(a), &above), std::frexp(double(b), &below);
  return log_two() * (above - below) + log1p(ldexp(a, -above) / ldexp(b, -below) - 1);
}

}  // namespace anyglm
