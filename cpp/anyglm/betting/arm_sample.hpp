// Some units of one arm, before the block that they belong to is complete and their weight is
// known. Its size is fixed, so any number of units can wait in it.
#pragma once

#include "anyglm/betting/ledger.hpp"

namespace anyglm {

struct ArmSample {
  struct Sums {
    double units = 0, rows = 0;
    double hindsight = 0;   // the price of having guessed with the units' own mean
    double prediction = 0;  // tells which prediction `adjusted` was made with; 0 for none
  } sums;
  Ledger plain, adjusted;  // at weight 1. The second takes off each unit's predicted response

  void operator+=(const ArmSample& later) {
    if (sums.prediction != later.sums.prediction)
      sums.prediction = sums.units == 0 ? later.sums.prediction : 0;
    sums.units += later.sums.units, sums.rows += later.sums.rows;
    sums.hindsight += later.sums.hindsight;
    plain.absorb(later.plain, {1, 1, 1});
    adjusted.absorb(later.adjusted, {1, 1, 1});
  }
};

}  // namespace anyglm
