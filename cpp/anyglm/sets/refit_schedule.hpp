// When the mixture fits its normal distribution. While a problem is small, the fits form a chain:
// each improves the last. After that each is from scratch, and depends on the rows so far alone. A
// batch then needs only the last one, and the schedule is built so that this one can be found:
//
// - a regular fit is due at every row count with few significant bits;
// - after an early fit, one is due at each rounder count, up to the next regular one.
//
// So if a fit is due at m, one is also due at the roundest count between m and n.
#pragma once

#include <algorithm>

#include "anyglm/common/types.hpp"

namespace anyglm {

class RefitSchedule {
 public:
  explicit RefitSchedule(Index dim)
      : chain_end_(spacing(kChainSize / (dim * dim), 1)),
        coarse_from_(spacing(kCoarseRowsPerDim * dim, 0)) {}

  Index chain_end() const { return chain_end_; }

  Index next_fit(Index last_fit) const {
    if (last_fit < chain_end_) return chain_end_;
    const Index step = regular_spacing(last_fit);
    return last_fit + (last_fit % step == 0 ? step : lowest_bit(last_fit));
  }

  // The last fit that is certain up to `rows`, given that one is due at `due`.
  Index last_certain_fit(Index due, Index rows) const {
    while (rows % regular_spacing(rows) != 0 && rows - lowest_bit(rows) >= due)
      rows -= lowest_bit(rows);
    return rows;
  }

  // Fits that the responses ask for wait for such counts, so that rows which the model fits badly
  // still cost O(n).
  static bool allows_early_fit(Index rows) { return (rows & (spacing(rows, 6) - 1)) == 0; }
  static bool allows_urgent_fit(Index rows) { return (rows & (spacing(rows, 8) - 1)) == 0; }

 private:
  static constexpr Index kChainSize = 1 << 19;  // rows times d^2
  static constexpr Index kCoarseRowsPerDim = 512;

  static Index lowest_bit(Index rows) { return rows & -rows; }

  // Between the counts near `rows` that have at most `bits` significant bits.
  static Index spacing(Index rows, int bits) {
    const int length = 64 - __builtin_clzll(static_cast<unsigned long long>(rows | 1));
    return Index(1) << std::max(0, length - bits);
  }

  // Eight fits as the rows double, or four once the squared radius has grown large beside d.
  Index regular_spacing(Index rows) const { return spacing(rows, rows < coarse_from_ ? 4 : 3); }

  Index chain_end_, coarse_from_;  // powers of two
};

}  // namespace anyglm
