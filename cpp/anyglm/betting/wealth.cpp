#include "anyglm/betting/wealth.hpp"

#include <algorithm>
#include <cmath>

#include "anyglm/common/types.hpp"

namespace anyglm {
namespace {

// Terms this far below the largest are left out, which can only lower the wealth.
constexpr double kNegligibleExponent = 30;
constexpr int kMostReachSteps = 40;
constexpr double kReachTolerance = 1e-10;

struct Tangent {
  double value, slope;  // of log W, as a function of the gap
};

Tangent log_wealth_tangent(const PerStake& exponents) {
  const double largest = *std::max_element(exponents.begin(), exponents.end());
  if (!std::isfinite(largest)) return {-kInfinity, 0};
  double sum = 0, moment = 0;
  for (int k = 0; k < kStakes; ++k) {
    if (!(exponents[k] > largest - kNegligibleExponent)) continue;
    const double term = std::exp(exponents[k] - largest);
    sum += term;
    moment += term * stakes()[k];
  }
  const double error = (std::abs(largest) + kStakes + kNegligibleExponent) * kEpsilon;
  return {largest + std::log(sum) - error, moment / sum};
}

}  // namespace

double log_sum_exp_floor(const PerStake& exponents) { return log_wealth_tangent(exponents).value; }

PerStake wealth_exponents(const PerStake& prior, const PerStake& costs, double gap, double error) {
  constexpr double kRounding = 4 * kEpsilon;  // of a product and three additions
  const PerStake& u = stakes();
  error += kRounding * std::abs(gap);
  PerStake exponents;
  for (int k = 0; k < kStakes; ++k)
    exponents[k] = u[k] * gap - std::abs(u[k]) * error + (prior[k] - costs[k]) * (1 + kRounding);
  return exponents;
}

double Wealth::reach(double sign, double threshold) const {
  // Newton's method on a convex function approaches from outside, and each step is checked. It
  // starts where one stake alone would do.
  double distance = kInfinity, certified = kInfinity;
  for (int k = 0; k < kStakes; ++k) {
    const double u = sign * stakes()[k];
    if (u > 0) distance = std::min(distance, (threshold + costs_[k] - prior_[k]) / u);
  }
  for (int step = 0; step < kMostReachSteps && distance < certified; ++step) {
    distance *= 1 + kReachTolerance;
    const Tangent tangent =
        log_wealth_tangent(wealth_exponents(prior_, costs_, sign * distance, 0));
    if (!(tangent.value >= threshold)) break;
    certified = distance;
    const double move = (tangent.value - threshold) / (sign * tangent.slope);
    if (move < 4 * kReachTolerance * distance) break;
    distance -= move;
  }
  return certified;
}

double ville_threshold(double delta) { return -std::log(delta) * (1 + 4 * kEpsilon) + kEpsilon; }

}  // namespace anyglm
