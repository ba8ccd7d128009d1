#include "anyglm/betting/block_terms.hpp"

#include <algorithm>
#include <cmath>

#include "anyglm/common/types.hpp"

namespace anyglm {
namespace {

constexpr double kTermsRoundedUp = 1 + 1024 * kEpsilon;

// The arm's units are drawn first. The stake is m / (n (H_n - H_(n-m))), for harmonic numbers H.
ArmTerms drawn_first(double own, double other) {
  const double n = own + other, weight = other / n;
  // The trapezoid rule gives at most that difference, and exactly it for one unit.
  const double harmonic = std::log1p((own - 1) / (other + 1)) + (1 / (other + 1) + 1 / n) / 2;
  const double stake = std::min(1.0, kTermsRoundedUp * own / (n * harmonic));
  const auto psi = [](double x) { return x - std::log1p(x); };
  return {weight, stake, kTermsRoundedUp * std::max(weight, psi(weight) / psi(stake))};
}

// All units are drawn in one random order. The stake is v (n - 1) / (n - H_n).
ArmTerms drawn_together(double own, double other) {
  constexpr double kAboveEulerGamma = 0.57721567;
  const double n = own + other, weight = other / n;
  const double harmonic = std::log(n) + kAboveEulerGamma + 1 / (2 * n);
  return {weight, kTermsRoundedUp * weight * (n - 1) / (n - harmonic), 1};
}

}  // namespace

std::array<ArmTerms, 2> block_terms(double first, double second) {
  using Pair = std::array<ArmTerms, 2>;
  const Pair apart{drawn_first(first, second), drawn_first(second, first)};
  const Pair together{drawn_together(first, second), drawn_together(second, first)};
  const auto variance = [&](const Pair& terms) {
    return first * terms[0].share * square(terms[0].stake) +
           second * terms[1].share * square(terms[1].stake);
  };
  const bool allowed = std::max(together[0].stake, together[1].stake) <= 1;
  return allowed && variance(together) < variance(apart) ? together : apart;
}

}  // namespace anyglm
