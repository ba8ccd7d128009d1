// The betting bound. Averaged over the stakes, the wealth
//
//   W(gap) = sum_k prior_k exp(u_k gap - cost_k),        gap = T - A,
//
// ever reaches 1 / delta at the true A with probability at most delta (Ville's inequality). W is
// convex and W(0) <= 1, so the gaps that remain form an interval around 0.
#pragma once

#include "anyglm/betting/stakes.hpp"

namespace anyglm {

// At most log(sum_k exp(exponents_k)).
double log_sum_exp_floor(const PerStake& exponents);

// The exponents of W for a gap known to within `error`, rounded down.
PerStake wealth_exponents(const PerStake& prior, const PerStake& costs, double gap, double error);

class Wealth {
 public:
  Wealth(const PerStake& prior, const PerStake& costs) : prior_(prior), costs_(costs) {}

  // At most log W, for a gap known to within `error`.
  double log_at(double gap, double error) const {
    return log_sum_exp_floor(wealth_exponents(prior_, costs_, gap, error));
  }

  // A distance from which on every gap of this sign has log W >= threshold, for a threshold > 0.
  double reach(double sign, double threshold) const;

 private:
  PerStake prior_, costs_;
};

// At least log(1 / delta).
double ville_threshold(double delta);

}  // namespace anyglm
