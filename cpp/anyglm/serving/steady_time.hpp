// Time that goes on when the clock that it is read from is set back. It is the clock's reading plus
// an offset, and never falls.
#pragma once

#include <algorithm>

#include "anyglm/common/types.hpp"

namespace anyglm {

struct SteadyTime {
  double time = -kInfinity;
  double offset = 0;
  double set_back = 0;  // the last long step backwards, until the clock has jumped forward again

  // The time at a new reading. A step backwards of up to `window` is waited out.
  SteadyTime after(double reading, double window) const {
    const double now = reading + offset, step = now - time;
    if (step < -window) return {time, time - reading, -step};
    if (set_back > 0 && step > std::max(window, set_back - window)) {
      // The low readings were the wrong ones. Counting this jump would close every window.
      return {std::max(time, now - set_back), offset - set_back, 0};
    }
    return {std::max(time, now), offset, set_back};
  }
};

}  // namespace anyglm
