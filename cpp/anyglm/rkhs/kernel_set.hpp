// The mixture set for a function of norm at most S in a kernel's space. Its parameter is the
// (theta, t) of feature_map.hpp, and its rows and directions are that map's (phi, eps).
//
// The likelihood never sees eps, so t is held by the ball alone: the largest phi.theta + eps t is
// an upper end of f(x), and as t may be negative the least is a lower end. The mixture's threshold
// bounds the loss of the true function, and an allowance carries it over to theta.
#pragma once

#include "anyglm/sets/sublevel_set.hpp"

namespace anyglm {

struct KernelSet {
  std::shared_ptr<SublevelSet> set;
  double prior_scale;
  std::function<double()> allowance;  // under the set's lock
};

// The space must be a ball of the map's dimension. The default prior scale is free of the rank.
KernelSet make_kernel_set(SetSettings settings, std::optional<double> prior_scale);

}  // namespace anyglm
