// Packs of doubles as wide as the instruction set allows, and the functions that rows need of them.
// Only passes.cpp includes this. Internal linkage keeps each variant's code to itself.
#pragma once

#if defined(__AVX__)
#include <immintrin.h>
#endif

#define ANYGLM_INLINE [[gnu::always_inline]] inline

namespace anyglm::kernel {
namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 8;
#elif defined(__AVX2__)
constexpr int kLanes = 4;
#else
constexpr int kLanes = 2;
#endif

using Pack = double __attribute__((vector_size(8 * kLanes)));
using PackBits = unsigned long long __attribute__((vector_size(8 * kLanes)));

constexpr double kInf = __builtin_inf();

ANYGLM_INLINE Pack broadcast(double x) { return x - Pack{}; }

ANYGLM_INLINE Pack load(const double* from) {
  Pack x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}

ANYGLM_INLINE void store(double* to, Pack x) { __builtin_memcpy(to, &x, sizeof x); }
ANYGLM_INLINE Pack abs(Pack x) { return Pack(PackBits(x) & ~0ULL >> 1); }
ANYGLM_INLINE Pack min(Pack a, Pack b) { return a < b ? a : b; }
ANYGLM_INLINE Pack max(Pack a, Pack b) { return a > b ? a : b; }

ANYGLM_INLINE Pack sqrt(Pack x) {
  for (int i = 0; i < kLanes; ++i) x[i] = __builtin_sqrt(x[i]);
  return x;
}

ANYGLM_INLINE double sum(Pack x) {
  // The halves are spelled out, because GCC 11 has no __builtin_shufflevector.
  using Two = double __attribute__((vector_size(16)));
#if defined(__AVX512F__)
  using Four = double __attribute__((vector_size(32)));
  const Four half = Four{x[0], x[1], x[2], x[3]} + Four{x[4], x[5], x[6], x[7]};
#elif defined(__AVX2__)
  const Pack half = x;
#endif
#if defined(__AVX2__)
  const Two pair = Two{half[0], half[1]} + Two{half[2], half[3]};
#else
  const Two pair = x;
#endif
  return pair[0] + pair[1];
}

// e^x to within 2 eps for x <= 709; zero below -708.
ANYGLM_INLINE Pack exp_bounded(Pack x) {
  // x = k log 2 + f with |f| <= log(2) / 2. Adding 1.5 2^52 leaves k in the low bits.
  const Pack shifted = x * 1.4426950408889634 + 0x1.8p52;
  const Pack k = shifted - 0x1.8p52;
  const Pack f = (x - k * 0x1.62e42fee00000p-1) - k * 0x1.a39ef35793c76p-33;
  const Pack f2 = f * f;
  // Taylor to degree 12, as two interleaved chains.
  Pack even = f2 * (1.0 / 479001600) + 1.0 / 3628800, odd = f2 * (1.0 / 39916800) + 1.0 / 362880;
  even = even * f2 + 1.0 / 40320, odd = odd * f2 + 1.0 / 5040;
  even = even * f2 + 1.0 / 720, odd = odd * f2 + 1.0 / 120;
  even = even * f2 + 1.0 / 24, odd = odd * f2 + 1.0 / 6;
  even = even * f2 + 0.5;
  const Pack series = ((odd * f + even) * f2 + f) + 1.0;
  return x < -708.0 ? Pack{} : Pack(PackBits(series) + (PackBits(shifted) << 52));
}

ANYGLM_INLINE Pack exp(Pack x) { return x > 709.0 ? broadcast(kInf) : exp_bounded(x); }

struct Logistic {
  Pack softplus, sigmoid;
};

// log(1 + e) and e / (1 + e) for odds e in [0, 1], both to a few eps relative.
ANYGLM_INLINE Logistic logistic_of_odds(Pack e) {
  // log(1 + e) = 2 atanh(e / (2 + e)) = log 2 + 2 atanh((e - 1) / (e + 3)); one has |s| <= 0.172.
  const auto upper = e > 0.41421356237309503;
  const Pack numerator = upper ? e - 1.0 : e, denominator = upper ? e + 3.0 : e + 2.0;
  const Pack reciprocal = 1.0 / ((e + 1.0) * denominator);  // one division serves both results
  const Pack s = numerator * (e + 1.0) * reciprocal, s2 = s * s, s4 = s2 * s2;
  Pack even = s4 * (2.0 / 17) + 2.0 / 13, odd = s4 * (2.0 / 19) + 2.0 / 15;
  even = even * s4 + 2.0 / 9, odd = odd * s4 + 2.0 / 11;
  even = even * s4 + 2.0 / 5, odd = odd * s4 + 2.0 / 7;
  even = even * s4 + 2.0, odd = odd * s4 + 2.0 / 3;
  return {s * (odd * s2 + even) + (upper ? broadcast(0.6931471805599453) : Pack{}),
          e * denominator * reciprocal};
}

// log x to a few eps of max(1, |log x|), for a normal x > 0. Anything else gives NaN.
ANYGLM_INLINE Pack log(Pack x) {
  constexpr unsigned long long kFraction = (1ULL << 52) - 1;
  const Pack fraction = Pack((PackBits(x) & kFraction) | PackBits(broadcast(1))) - 1.0;
  const Pack exponent = Pack(PackBits(x) >> 52 | PackBits(broadcast(0x1p52))) - (0x1p52 + 1023);
  const Pack result = exponent * 0.6931471805599453 + logistic_of_odds(fraction).softplus;
  return abs(exponent - 0.5) < 1023.0 ? result : broadcast(__builtin_nan(""));
}

ANYGLM_INLINE Logistic logistic(Pack z) {
  const Logistic low = logistic_of_odds(exp_bounded(-abs(z)));
  return {low.softplus + max(z, Pack{}), z > 0.0 ? 1.0 - low.sigmoid : low.sigmoid};
}

}  // namespace
}  // namespace anyglm::kernel
