// With probability epsilon, a policy's choice among K available arms is replaced by one that is
// drawn uniformly from them:
//
//   P(arm) = epsilon / K + (1 - epsilon) [arm is the policy's choice].
//
// A list of choices is replaced as a whole, so the same holds for each place in it.
#pragma once

#include "anyglm/policies/policy.hpp"

namespace anyglm {

// It shares the policy and its lock. The policy is archived and reseeded by its owner.
class Exploring final : public Policy {
 public:
  Exploring(std::shared_ptr<Policy> policy, double epsilon);

  Index select(const RowsView& arms) override;
  std::vector<Index> select_top(const RowsView& arms, Index count) override;
  std::vector<Index> select_among(const RowsView& arms, const Available& available,
                                  Index count) override;

  double probability(bool is_policys_choice, Index arms) const {
    return epsilon_ / double(arms) + (is_policys_choice ? 1 - epsilon_ : 0);
  }
  Policy& chooser() override { return policy_->chooser(); }
  void explore(std::vector<Index>& chosen, Index arms, const Available* available,
               double* chances) override;

  bool is_random() const override { return true; }
  void reseed(const Random::Seed& seed) override { random_ = Random(seed); }
  void archive(Archive& archive) override { random_.archive(archive); }

  ObjectLock& lock() override { return policy_->lock(); }
  Index dim() const override { return policy_->dim(); }
  void scores(const RowsView& arms, double* out) override { policy_->scores(arms, out); }
  void update(const Batch& batch) override { policy_->update(batch); }
  Index actions() override { return policy_->actions(); }
  void update_actions(const Batch& batch, const std::int64_t* actions) override {
    policy_->update_actions(batch, actions);
  }
  std::optional<bool> covers(const VectorView& theta) override { return policy_->covers(theta); }
  std::optional<bool> covers_means(const RowsView& arms, const VectorView& means) override {
    return policy_->covers_means(arms, means);
  }
  const char* take_warning() override { return policy_->take_warning(); }

 private:
  // Leaves `count` choices as they are, or overwrites them with distinct available arms.
  void draw(Index* chosen, Index count, Index arms, const Available* available);

  std::shared_ptr<Policy> policy_;
  double epsilon_;
  Random random_;
};

}  // namespace anyglm
