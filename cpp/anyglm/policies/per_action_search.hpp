// The search for the best action, when each has its own parameter. A wrong winner must have beaten
// the true best, b, which is the best of the first actions or one that was added. With d_k the
// delta of action k's set, the tests against the former share the first actions' d, and those
// against an added b share d_b. A leader a gets the part d_a / (delta - d_b) of that.
#pragma once

#include <deque>

#include "anyglm/policies/best_arm_search.hpp"
#include "anyglm/policies/per_action.hpp"

namespace anyglm {

class PerActionSearch final : public BestArmSearch {
 public:
  // `delta` is what the actions' sets share. It is given only if they suit pair_test.hpp; other
  // sets are compared by their own ends.
  PerActionSearch(std::shared_ptr<PerAction> policy, double slack, std::optional<double> delta,
                  Index first_actions);

  ObjectLock& lock() override { return policy_->lock(); }
  Index dim() const override { return policy_->dim(); }
  Index actions() override { return policy_->actions(); }
  void update(const Batch& batch) override { policy_->update(batch); }
  void update_actions(const Batch& batch, const std::int64_t* actions) override {
    policy_->update_actions(batch, actions);
  }
  std::optional<bool> covers(const VectorView& theta) override { return policy_->covers(theta); }

 private:
  Locks hold(const RowsView& arms) override;
  Index rows_seen() override;
  bool is_refuted() override;
  double estimate(const RowsView& arms, Index arm) override {
    return information_[arm].estimate(row_of(arms, arm));
  }
  void compare_with(const RowsView& arms, Index leader) override;
  double variance(const RowsView&, Index arm) override {
    return variances_[leader_] + variances_[arm];
  }
  bool rules_out(const RowsView& arms, Index arm, double slack) override;
  void add_gains(const RowsView& arms, const Challengers& challengers, double* out) override;

  std::shared_ptr<PerAction> policy_;
  std::optional<double> delta_;
  Index first_actions_;
  std::deque<Information> information_;
  std::vector<double> variances_;
  Index leader_ = 0;
  Vector negated_leader_;
};

}  // namespace anyglm
