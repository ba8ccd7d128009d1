// What the terms share for one row, in any floating-point type.
// The passes over the rows have their own vectorised forms.
#pragma once

#include "anyglm/common/wide.hpp"

namespace anyglm {

template <class Real>
Real softplus(Real z) {
  return log1p(exp(-abs(z))) + (z > 0 ? z : 0);
}

template <class Real>
Real sigmoid(Real z) {
  const Real e = exp(-abs(z));
  return (z > 0 ? 1 : e) / (1 + e);
}

// -part log(part / whole), which is 0 at 0.
template <class Real>
Real entropy(Real part, Real whole) {
  return part > 0 ? -part * log_ratio(part, whole) : 0;
}

}  // namespace anyglm
