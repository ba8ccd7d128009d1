// The round loop.
#pragma once

#include <functional>

#include "anyglm/sim/environment.hpp"

namespace anyglm {

// The caller's arrays, with one entry or row for each round.
struct Trace {
  double* regret;  // cumulative
  std::int64_t* choices;
  double* features;  // may be null
  double* rewards;
};

struct Coverage {
  bool watched = false;  // the policy has a set, and the environment a parameter
  // The number of rounds played when the set first lost the parameter, if it ever did.
  std::optional<Index> first_miss;
};

// `progress`, if given, is told the rounds done about every 50 ms, and may throw to stop the run.
Coverage simulate(Policy& policy, Environment& environment, Index horizon, Streams streams,
                  const Trace& trace, const std::function<void(Index)>& progress);

}  // namespace anyglm
