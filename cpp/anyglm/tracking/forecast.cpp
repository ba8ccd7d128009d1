#include "anyglm/tracking/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "anyglm/common/rounding.hpp"

namespace anyglm {
namespace {

Forecast forecast_gaussian(const Family& family, Noise noise, double mean, double q, double w,
                           double r) {
  const double curvature = w / noise.variance, gain = q * curvature, miss = r / w - mean;
  const double least = curvature * square(miss) / (2 * (1 + gain));
  double loss = least;
  // A wrong guess of the scale could cost any amount. So while that is possible, a share
  // kWide / (k (k + 1)) of the forecast has 4^k times the variance. One term bounds the sum.
  if (noise.is_unsure || gain > 1) {
    constexpr double kWide = 0.02;
    const double k = std::max(1.0, std::round(std::log2(2 * least) / 2));
    loss = std::min(least - std::log1p(-kWide),
                    least * std::exp2(-2 * k) + k * std::log(2.0) + std::log(k * (k + 1) / kWide));
  }
  loss += std::log1p(gain) / 2;
  const double scale = family.known_dispersion() ? 0 : std::log(noise.variance) / 2;
  // The rounding of r / w moves the miss.
  const double moved = kEpsilon * std::abs(r / w) * curvature * std::abs(miss) / (1 + gain);
  loss += scale + margin::kClosedForm * (loss + std::abs(scale)) + moved;
  return {std::isnan(loss) ? kInfinity : loss, {mean + miss * gain / (1 + gain), curvature}, least};
}

// The best p has 1/p = 1/q + curvature e^(p/2). Any other is valid too.
double posterior_variance(double q, double curvature) {
  constexpr double kLargest = 50, kSmall = 0.5;
  double p = std::min(kLargest, q / (1 + q * curvature));
  while (p > kSmall && curvature * std::exp(p / 2) > 1.25 * (1 / p - 1 / q)) p *= 0.8;
  return p;
}

}  // namespace

Forecast forecast(const Family& family, Noise noise, double mean, double q, double w, double r) {
  q = std::max(q, margin::kShortest);
  if (family.is_quadratic()) return forecast_gaussian(family, noise, mean, q, w, r);
  double z = solve_row(family, family.dispersion(), mean, q, w, r).mode;
  Family::RowLoss row = family.row_loss(z, w, r);
  for (int steps = 0; steps < 4; ++steps) {  // a heavy row needs its mode to more digits
    const double slope = row.first + (z - mean) / q, step = slope / (row.second + 1 / q);
    if (!(slope * step > 0.01)) break;
    row = family.row_loss(z -= step, w, r);
  }
  const double p = posterior_variance(q, row.second), shift = square(z - mean) / (2 * q);
  const double narrowing = (p / q - 1 - std::log(p / q)) / 2,
               spread = row.second * std::expm1(p / 2);
  const double error =
      8 * kEpsilon * (row.size + 1) + margin::kClosedForm * (shift + narrowing + spread);
  // Where the mean saturates, the curvature at the mode is far below that a standard error away.
  const double curvature = row.second + 2 * spread;
  const double loss = row.value + shift + narrowing + spread + error;
  return {std::isnan(loss) ? kInfinity : loss, {z, curvature}, row.value + shift};
}

}  // namespace anyglm
