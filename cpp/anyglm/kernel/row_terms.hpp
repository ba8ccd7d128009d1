// What one row adds to each kind of pass, as a function of its predictor z = x.theta.
// Only passes.cpp includes this.
#pragma once

#include "anyglm/kernel/simd.hpp"

namespace anyglm::kernel {
namespace {

// What a formula needs to know of x besides z.
enum class Extra { kNothing, kVariance };

struct RowInput {
  Pack z, start, w, r, extra;  // `start` is the formula's start(z)
};

struct StartsWithOdds {
  ANYGLM_INLINE static Pack start(Pack z) { return exp_bounded(-abs(z)); }
};

struct StartsWithRate {
  ANYGLM_INLINE static Pack start(Pack z) { return exp(z); }
};

struct StartsWithNothing {
  ANYGLM_INLINE static Pack start(Pack z) { return z; }
};

// `first` and `second` weigh x and x x'. See Sums for the rest.
struct RowTerms {
  Pack loss, magnitude, activity, first, second;
};

// A Bernoulli row is unchanged by z -> -z, r -> w - r. Working at -|z| makes every summand
// positive, so that the loss of separated data keeps its digits.
ANYGLM_INLINE RowTerms reflected_bernoulli(const RowInput& row, Pack m, Pack mean, Pack slope) {
  const auto positive = row.z > 0.0;
  const Pack surprises = positive ? row.w - row.r : row.r;
  const Pack loss = row.w * m + surprises * abs(row.z), residual = row.w * mean - surprises;
  return {loss, loss, row.w * mean + surprises, positive ? -residual : residual, row.w * slope};
}

ANYGLM_INLINE RowTerms poisson(const RowInput& row, Pack rate) {
  const Pack mean = row.w * rate, linear = row.r * row.z;
  return {mean - linear, mean + abs(linear), mean + row.r, mean - row.r, mean};
}

struct LogisticLoss : StartsWithOdds {
  static constexpr Extra kExtra = Extra::kNothing;
  ANYGLM_INLINE RowTerms operator()(const RowInput& row) const {
    const auto [m, mean] = logistic_of_odds(row.start);
    return reflected_bernoulli(row, m, mean, mean - mean * mean);
  }
};

struct SquareLoss : StartsWithNothing {
  static constexpr Extra kExtra = Extra::kNothing;
  ANYGLM_INLINE RowTerms operator()(const RowInput& row) const {
    const Pack error = row.z - row.r, residual = row.w * error, loss = 0.5 * residual * error;
    // The second summand covers the square of z's rounding error when the fit is exact.
    return {loss, loss, abs(residual) + 1e-13 * row.w * abs(row.r), residual, row.w};
  }
};

struct ExponentialLoss : StartsWithRate {
  static constexpr Extra kExtra = Extra::kNothing;
  ANYGLM_INLINE RowTerms operator()(const RowInput& row) const { return poisson(row, row.start); }
};

// M(z, q) is the least of m(z) + mu'(z) (e^(q/2) - 1), m(z) + q/8 and max(z, 0) + m(q/2 - |z|).
struct LogisticSmoothed : StartsWithOdds {
  static constexpr Extra kExtra = Extra::kVariance;
  ANYGLM_INLINE RowTerms operator()(const RowInput& row) const {
    const Pack z = -abs(row.z), half = 0.5 * row.extra;
    const auto [m, mean] = logistic_of_odds(row.start);
    const Pack slope = mean - mean * mean, growth = exp_bounded(half) - 1.0;
    const Pack local = half < 600.0 ? m + slope * growth : broadcast(kInf);  // slope may underflow
    const Pack global = m + 0.25 * half;
    const Logistic tail = logistic(z + half);
    const Pack least = min(min(local, global), tail.softplus);
    const auto use_local = least == local, use_global = least == global;
    const Pack local_mean = mean + slope * (1.0 - 2.0 * mean) * growth;
    return reflected_bernoulli(
        row, least, use_local ? local_mean : (use_global ? mean : tail.sigmoid),
        use_local ? slope * (growth + 1.0) : (use_global ? broadcast(0.25) : tail.sigmoid));
  }
};

struct ExponentialSmoothed : StartsWithNothing {
  static constexpr Extra kExtra = Extra::kVariance;
  ANYGLM_INLINE RowTerms operator()(const RowInput& row) const {
    return poisson(row, exp(row.z + 0.5 * row.extra));
  }
};

// The least of (m(z + u) - m(z) - mu(z) u) / u^2 for -down <= u <= up. It rises and then falls in u
// for Bernoulli, and only rises for Poisson, so it is at an end.
struct LogisticFloor : StartsWithOdds {
  ANYGLM_INLINE static Pack least(Pack z, Pack odds, Pack down, Pack up) {
    const Pack inward = z > 0.0 ? down : up, outward = z > 0.0 ? up : down;
    const auto [m, mean] = logistic_of_odds(odds);
    const Pack in = logistic(inward - abs(z)).softplus - m - mean * inward;
    const Pack out = logistic_of_odds(exp_bounded(-abs(z) - outward)).softplus - m + mean * outward;
    return min(in / (inward * inward), out / (outward * outward));
  }
};

struct ExponentialFloor : StartsWithRate {
  ANYGLM_INLINE static Pack least(Pack, Pack rate, Pack down, Pack) {
    return rate * (exp_bounded(-down) - 1.0 + down) / (down * down);
  }
};

}  // namespace
}  // namespace anyglm::kernel
