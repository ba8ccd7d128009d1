// A policy's choice while earlier decisions wait for their rewards. Its rule gets the usual offer,
// with the pending rows of each parameter beside that parameter's set.
#pragma once

#include "anyglm/policies/policy.hpp"
#include "anyglm/rules/rule.hpp"

namespace anyglm {

// Callers take the policy's lock, and check the arms and rows.
class PendingChoice {
 public:
  // The policy must choose by a rule.
  explicit PendingChoice(Policy& policy);

  // `action` is 0 for a policy with one parameter.
  void hold(const VectorView& x, double exposure, Index action);
  void release_oldest();
  void clear();

  // The `count` best arms, best first. With nothing pending they are the policy's own.
  std::vector<Index> choose(const RowsView& arms, Index count,
                            const Available* available = nullptr);
  const char* take_warning() { return offer_.take_warning(); }

 private:
  Policy& policy_;
  Offer offer_;
  std::deque<PendingRows> pending_;  // by action
  std::deque<Index> held_;           // each pending row's action, the oldest first
};

}  // namespace anyglm
