#include "anyglm/likelihood/custom_pass.hpp"

#include <cmath>
#include <vector>

#include "anyglm/common/errors.hpp"
#include "anyglm/kernel/dispatch.hpp"
#include "anyglm/likelihood/row_store.hpp"

namespace anyglm {
namespace {

struct Smoothing {
  double gain;       // (M - m) / mu'
  double curvature;  // 2 d(gain)/dq
};

Smoothing smoothing(double concordance, double q) {
  constexpr double kMeanAbsNormal = 0.7978845608028654;  // sqrt(2 / pi)
  const double s = concordance * std::sqrt(q);
  if (s < 0.1) {
    // The closed form cancels here. This is its series, with 1/44 for 1/48 to cover the rest.
    const double ratio =
        0.5 + s * (kMeanAbsNormal / 3 + s * (1.0 / 8 + s * (kMeanAbsNormal / 15 + s / 44)));
    return {q * ratio, 1 + s * (kMeanAbsNormal + s * ratio)};
  }
  const double moment = std::exp(s * s / 2) * std::erfc(-s * std::sqrt(0.5));  // E e^(s |N|)
  return {(moment - 1 - kMeanAbsNormal * s + 8 * kEpsilon) / square(concordance), moment};
}

}  // namespace

double add_custom_loss(const Family& family, const kernel::Rows* spans, int count,
                       const kernel::Spread* spread, const kernel::Point& point) {
  constexpr Index kChunk = RowStore::kChunkRows, kBlock = kernel::kBlockRows;
  const kernel::Table& kernel = kernel::active();
  Index total = 0;
  for (int s = 0; s < count; ++s) total += spans[s].end - spans[s].begin;
  Matrix values(total, 5);
  auto z = values.col(0), q = values.col(1), m = values.col(2), mean = values.col(3),
       slope = values.col(4);
  double first[kChunk], second[kChunk];

  Index k = 0;
  for (int s = 0; s < count; ++s) {
    kernel.predict(spans[s], point.theta, spread, first, second);
    for (int i = spans[s].begin; i < spans[s].end; ++i, ++k) {
      z[k] = first[i];
      if (spread) q[k] = second[i];
    }
  }
  const bool curved = point.hessian || spread;
  family.evaluate(z.data(), total, m.data(), mean.data(), curved ? slope.data() : nullptr);

  for (k = 0; k < total; ++k) {
    if (m[k] == kInfinity) continue;
    if (std::isnan(m[k] + mean[k] + (curved ? slope[k] : 0)) || m[k] == -kInfinity) {
      fail("the custom family returned NaN or -inf at z = ", z[k]);
    }
    if (!curved || slope[k] >= 0) continue;
    if (slope[k] < -1e-9 * (1 + std::abs(mean[k]))) {
      fail("the custom family is not convex: slope is ", slope[k], " at z = ", z[k]);
    }
    slope[k] = 0;
  }

  const double scale = 1 / family.dispersion();
  double leverage = 0;
  k = 0;
  for (int s = 0; s < count; ++s) {
    const kernel::Rows& rows = spans[s];
    const Index low = rows.begin / kBlock * kBlock,
                high = (rows.end + kBlock - 1) / kBlock * kBlock;
    std::fill(first + low, first + high, 0.0);
    std::fill(second + low, second + high, 0.0);
    Wide loss = 0;
    double magnitude = 0, activity = 0;
    for (Index i = rows.begin; i < rows.end; ++i, ++k) {
      const double* tail = rows.blocks + (i - i % kBlock) * (rows.dim + 2) + rows.dim * kBlock;
      const double w = scale * tail[i % kBlock], r = scale * tail[kBlock + i % kBlock];
      first[i] = w * mean[k] - r;
      if (curved) second[i] = w * slope[k];
      if (spread) {
        const auto [gain, curvature] = smoothing(*family.self_concordance(), q[k]);
        // A slope that underflowed must not hide a huge gain.
        m[k] += (slope[k] + kEpsilon * std::abs(mean[k]) + 1e-300) * gain;
        second[i] *= curvature;
        leverage += second[i] * q[k];
      }
      loss += w * m[k] - r * z[k];
      // The user's m is taken to be right to a few eps, relative or absolute.
      magnitude += w * (std::abs(m[k]) + 1) + std::abs(r * z[k]);
      activity += std::abs(w * mean[k]) + std::abs(r);
    }
    point.sums->loss += double(loss);
    point.sums->magnitude += magnitude;
    point.sums->activity += activity;
    kernel.accumulate(rows, first, second, point.gradient, point.hessian);
  }
  return leverage;
}

}  // namespace anyglm
