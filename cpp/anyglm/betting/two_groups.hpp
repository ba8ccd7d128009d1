// A treatment against its control. In a block with n_B and n_A units, h = n_A n_B / (n_A + n_B),
// and the units have weights h / n_B and h / n_A. With T_B and T_A the weighted totals,
//
//   T_B - T_A        has the mean  sum over blocks of h (mean_B - mean_A),
//   T_B - rho T_A    has the mean  0  if mean_B = rho mean_A in every block,
//
// whatever the baseline does. Betting on the first bounds the difference, and on the second, for
// each rho, the ratio.
#pragma once

#include "anyglm/betting/ledger.hpp"

namespace anyglm {

struct Effect {
  double estimate;
  Bracket interval;
  double log_wealth;  // against no effect
};

struct TwoGroups {
  Ledger treated, control;
  double weight = 0;  // the sum of h

  // The h-weighted average difference of means, on the unit scale.
  Effect difference(double threshold) const;

  // mean_B / mean_A, for responses that are `offset` >= 0 above their values on the unit scale.
  Effect ratio(double offset, double threshold) const;

  void archive(Archive& archive, const std::string& name);
};

}  // namespace anyglm
