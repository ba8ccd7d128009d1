// Passes for a family whose m, mu and mu' are supplied by the user. They are asked for on many rows
// at a time, between the kernel's two halves.
#pragma once

#include "anyglm/families/family.hpp"
#include "anyglm/kernel/kernel.hpp"

namespace anyglm {

// Adds the loss of `count` spans of rows. With `spread`, m(z) is replaced by
//   M(z, q) = m(z) + mu'(z) (2 e^(R^2 q/2) Phi(R sqrt q) - 1 - R sqrt(2q/pi)) / R^2.
// Nothing is added if the user's function throws.
double add_custom_loss(const Family& family, const kernel::Rows* spans, int count,
                       const kernel::Spread* spread, const kernel::Point& point);

}  // namespace anyglm
