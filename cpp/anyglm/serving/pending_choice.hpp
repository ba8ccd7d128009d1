// A policy's choice while earlier decisions wait for their rewards. It ranks the arms by the
// policy's own scores, each narrowed as pending_rows.hpp says, and lazily as the policy does. A
// sieve still keeps or drops each arm by the ends of the confidence set alone.
#pragma once

#include "anyglm/policies/per_action.hpp"
#include "anyglm/rkhs/kernel_policy.hpp"
#include "anyglm/serving/pending_rows.hpp"

namespace anyglm {

// Callers take `lock()`, and check the arms and rows.
class PendingChoice {
 public:
  // The policy is optimistic or sieved, on features or on a kernel, or has one for each action.
  explicit PendingChoice(Policy& policy);

  ObjectLock& lock() { return policy_.lock(); }
  Policy& policy() { return policy_; }

  // `action` is 0 for a policy with one parameter.
  void hold(const VectorView& x, double exposure, Index action);
  void release_oldest();
  void clear();

  // The `count` best arms, best first. With nothing pending they are the policy's own.
  std::vector<Index> choose(const RowsView& arms, Index count);
  const char* take_warning();

  // The pending rows are kept by their owner.
  void archive(Archive& archive);

 private:
  // What belongs to one parameter.
  struct Part {
    explicit Part(Policy& member);

    Sieved* sieved;  // null if it plays as an optimist
    Optimistic& optimist;
    PendingRows pending;
  };

  void meet_new_actions();
  void tabulate(const RowsView& arms, bool sieving);

  Policy& policy_;
  PerAction* per_action_;
  KernelPolicy* on_kernel_;
  std::deque<Part> parts_;
  std::deque<Index> held_;  // each pending row's action, the oldest first
  std::vector<Narrowing> narrowings_;
  ScoreTable ranking_;
};

}  // namespace anyglm
