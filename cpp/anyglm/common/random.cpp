#include "anyglm/common/random.hpp"

#include <cmath>

namespace anyglm {
namespace {

// The ziggurat of Marsaglia and Tsang (2000): 256 strips of equal area under exp(-x^2/2).
struct Ziggurat {
  static constexpr double kTailStart = 3.6541528853610088;
  static constexpr double kStripArea = 4.92867323399e-3;
  double edge[257], height[257];
  double unit[256];  // edge / 2^52

  Ziggurat() {
    edge[1] = kTailStart;
    height[1] = std::exp(-square(kTailStart) / 2);
    edge[0] = kStripArea / height[1];
    height[0] = 0;
    for (int i = 2; i < 256; ++i) {
      height[i] = height[i - 1] + kStripArea / edge[i - 1];
      edge[i] = std::sqrt(-2 * std::log(height[i]));
    }
    edge[256] = 0;
    height[256] = 1;
    for (int i = 0; i < 256; ++i) unit[i] = edge[i] * 0x1p-52;
  }
};
const Ziggurat kZiggurat;

double normal_tail(Random& random) {
  while (true) {
    const double excess = -std::log(random.uniform()) / Ziggurat::kTailStart;
    if (-2 * std::log(random.uniform()) > square(excess)) return Ziggurat::kTailStart + excess;
  }
}

inline double point_in_strip(std::uint64_t bits) {
  return double(std::int64_t(bits) >> 11) * kZiggurat.unit[bits & 255];
}

// A draw whose first word is `bits`.
[[gnu::noinline]] double draw_normal(Random& random, std::uint64_t bits) {
  for (;; bits = random.bits()) {
    const int strip = int(bits & 255);
    const double x = point_in_strip(bits);
    if (std::abs(x) < kZiggurat.edge[strip + 1]) return x;
    if (strip == 0) return std::copysign(normal_tail(random), x);
    const double low = kZiggurat.height[strip], high = kZiggurat.height[strip + 1];
    if (low + random.uniform() * (high - low) < std::exp(-square(x) / 2)) return x;
  }
}

// log of the Poisson mass at k, free of cancellation when k and the mean are large.
double poisson_log_mass(double k, double mean) {
  if (k < 16) {
    double mass = 1;
    for (double i = 1; i <= k; ++i) mass *= mean / i;
    return std::log(mass) - mean;
  }
  const double stirling =
      0.5 * std::log(2 * double(EIGEN_PI) * k) + (1 - 1 / (30 * k * k)) / (12 * k);
  return k - mean + k * std::log1p((mean - k) / k) - stirling;
}

}  // namespace

Random::Random(const Seed& seed) : state_(seed) {
  if (state_ == Seed{}) state_[0] = 1;  // zero is the generator's one fixed point
}

Random::Random(std::uint64_t seed) {
  for (auto& word : state_) {  // SplitMix64
    word = seed += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    word ^= word >> 31;
  }
}

double Random::normal() { return draw_normal(*this, bits()); }

void Random::fill_normal(double* out, Index count) {
  Random local = *this;  // it stays in registers for the 98.5% of draws that take one word
  for (double* const end = out + count; out != end; ++out) {
    const std::uint64_t word = local.bits();
    *out = point_in_strip(word);
    if (__builtin_expect(std::abs(*out) < kZiggurat.edge[(word & 255) + 1], true)) continue;
    *this = local;
    *out = draw_normal(*this, word);
    local = *this;
  }
  *this = local;
}

double Random::poisson(double mean) {
  if (mean < 30) {  // inversion
    double count = 0, mass = std::exp(-mean);
    for (double u = uniform(); u > mass && mass > 0; mass *= mean / ++count) u -= mass;
    return count;
  }
  // Transformed rejection (Hormann, 1993).
  const double b = 0.931 + 2.53 * std::sqrt(mean), a = -0.059 + 0.02483 * b;
  const double hat = 1.1239 + 1.1328 / (b - 3.4);
  while (true) {
    const double u = uniform() - 0.5, v = uniform(), margin = 0.5 - std::abs(u);
    const double count = std::floor((2 * a / margin + b) * u + mean + 0.43);
    if (count < 0) continue;
    if (std::log(v * hat / (a / square(margin) + b)) <= poisson_log_mass(count, mean)) return count;
  }
}

// Marsaglia and Tsang (2000): a cubed normal, kept by rejection.
double Random::gamma(double shape) {
  if (shape < 1) {
    const double larger = gamma(shape + 1);
    return larger * std::exp(std::log(uniform()) / shape);
  }
  const double mode = shape - 1.0 / 3, spread = 1 / std::sqrt(9 * mode);
  while (true) {
    const double x = normal(), step = spread * x, u = uniform();
    if (step <= -1) continue;
    const double growth = step * (3 + step * (3 + step));  // (1 + step)^3 - 1
    if (u < 1 - 0.0331 * square(square(x)) ||
        std::log(u) < square(x) / 2 + mode * (3 * std::log1p(step) - growth)) {
      return mode * (1 + growth);
    }
  }
}

void Random::archive(Archive& archive) {
  for (int i = 0; i < 4; ++i) archive.field("random." + std::to_string(i), state_[i]);
  if (state_ == Seed{}) Archive::damaged("random");
}

}  // namespace anyglm
