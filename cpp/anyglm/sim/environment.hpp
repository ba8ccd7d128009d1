// What a policy plays against: it offers arms, pays a reward, and knows what the choice lost.
#pragma once

#include "anyglm/policies/policy.hpp"

namespace anyglm {

// Separate streams, so that every policy meets the same arms and noise.
struct Streams {
  Random arms, noise;
};

class Environment {
 public:
  struct Step {
    Index choice;  // -1 in an infinite arm set
    VectorView x;  // valid until the next round
    double regret;
    double reward;
    std::optional<bool> covered = std::nullopt;  // the arms' means, by the policy's band
  };

  virtual ~Environment() = default;

  virtual Index dim() const = 0;
  // The parameter that the policy's set should hold now, if there is one.
  virtual std::optional<VectorView> theta() { return std::nullopt; }
  virtual Step play(Policy& policy, Index round, Streams& streams) = 0;
};

}  // namespace anyglm
