// With probability epsilon, a policy's choice among K arms is replaced by one drawn uniformly:
//
//   P(arm) = epsilon / K + (1 - epsilon) [arm is the policy's choice].
//
// A list of choices is replaced as a whole, so the same holds for each place in it.
#pragma once

#include "anyglm/policies/policy.hpp"

namespace anyglm {

// The draws, apart from the policy, which may be written in Python.
class Exploration {
 public:
  explicit Exploration(double epsilon);

  ObjectLock& lock() { return lock_; }
  double probability(bool is_policys_choice, Index arms) const {
    return epsilon_ / double(arms) + (is_policys_choice ? 1 - epsilon_ : 0);
  }

  // Leaves `count` choices as they are, or overwrites them with distinct arms.
  void perturb(Index* choices, Index count, Index arms);

  void reseed(const Random::Seed& seed) { random_ = Random(seed); }
  void archive(Archive& archive) { random_.archive(archive); }

 private:
  double epsilon_;
  Random random_;
  ObjectLock lock_;
};

// The two together, for the round loop. Each is archived and reseeded by its owner.
class Exploring final : public Policy {
 public:
  Exploring(Policy& policy, Exploration& exploration)
      : policy_(policy), exploration_(exploration) {}

  ObjectLock& lock() override { return policy_.lock(); }
  Index dim() const override { return policy_.dim(); }
  void scores(const RowsView& arms, double* out) override { policy_.scores(arms, out); }
  Index select(const RowsView& arms) override;
  void update(const Batch& batch) override { policy_.update(batch); }
  Index actions() override { return policy_.actions(); }
  void update_actions(const Batch& batch, const std::int64_t* actions) override {
    policy_.update_actions(batch, actions);
  }
  std::optional<bool> covers(const VectorView& theta) override { return policy_.covers(theta); }
  std::optional<bool> covers_means(const RowsView& arms, const VectorView& means) override {
    return policy_.covers_means(arms, means);
  }
  const char* take_warning() override { return policy_.take_warning(); }
  void archive(Archive&) override {}

 private:
  Policy& policy_;
  Exploration& exploration_;
};

}  // namespace anyglm
