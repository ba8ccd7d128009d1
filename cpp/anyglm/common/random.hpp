// A random stream that is the same on every platform: xoshiro256++ (Blackman and Vigna, 2021).
// The standard library's distributions differ between implementations, and are slower.
#pragma once

#include <array>
#include <cstdint>

#include "anyglm/common/archive.hpp"

namespace anyglm {

class Random {
 public:
  using Seed = std::array<std::uint64_t, 4>;

  explicit Random(const Seed& seed);
  // Spreads one word over the whole state.
  explicit Random(std::uint64_t seed = 0);

  std::uint64_t bits() {
    auto& s = state_;
    const std::uint64_t result = rotate(s[0] + s[3], 23) + s[0];
    const std::uint64_t shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = rotate(s[3], 45);
    return result;
  }

  // Uniform in the open interval (0, 1).
  static double to_uniform(std::uint64_t bits) {
    return (double(std::int64_t(bits >> 12)) + 0.5) * 0x1p-52;
  }
  double uniform() { return to_uniform(bits()); }

  // Uniform on 0, ..., count - 1.
  Index below(Index count) { return Index(uniform() * double(count)); }

  void fill_normal(double* out, Index count);
  double normal();
  static constexpr double kLargestPoissonMean = 1e18;
  double poisson(double mean);
  double gamma(double shape);  // of scale 1

  void archive(Archive& archive);

 private:
  static std::uint64_t rotate(std::uint64_t x, int k) { return x << k | x >> (64 - k); }

  Seed state_;
};

}  // namespace anyglm
