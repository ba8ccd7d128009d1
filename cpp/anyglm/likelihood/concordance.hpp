// What self-concordance, |mu''| <= R mu', says about L near an expansion point. With
// D = theta - theta0 and rho = R max_s |x_s.D|,
//
//   phi(-rho) D'HD <= L(theta) - L(theta0) - grad.D <= phi(rho) D'HD,    H(theta) >= e^-rho H.
#pragma once

#include <cmath>

#include "anyglm/common/rounding.hpp"

namespace anyglm {

// phi(u) = (e^u - 1 - u) / u^2, rounded outwards: up for u > 0 and down for u < 0.
inline double remainder_factor(double u) {
  // Near 0 the closed form cancels. A series cut after an odd power is low; 1/600 makes it high.
  if (std::abs(u) < 0.25) {
    return 0.5 + u * (1.0 / 6 + u * (1.0 / 24 + u * (1.0 / 120 + (u > 0 ? u / 600 : 0))));
  }
  if (u > 700) return kInfinity;
  return (std::exp(u) - 1 - u) / (u * u) * (1 + std::copysign(margin::kClosedForm, u));
}

// psi(eta) = (eta + (1 - eta) log(1 - eta)) / eta^2 for 0 <= eta < 1, rounded up. A function with
// Newton decrement dec falls by at most psi(eta) dec^2, where eta = R dec max_s ||x_s||_(H^-1).
inline double descent_factor(double eta) {
  if (eta < 0.25) return 0.5 + eta * (1.0 / 6 + eta * (1.0 / 12 + eta / 16));
  return (eta + (1 - eta) * std::log(1 - eta)) / (eta * eta) * (1 + margin::kClosedForm);
}

}  // namespace anyglm
