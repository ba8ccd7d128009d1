// A policy for a parameter that may move. It plays by the rule and the sets of an ordinary policy.
// An Alarm watches each set, and when one fires, a new policy with no rows takes over. Meanwhile a
// rule that has a favourite takes it from the best of the Forecasters.
#pragma once

#include <deque>
#include <functional>

#include "anyglm/rules/player.hpp"
#include "anyglm/sets/waiting_rows.hpp"
#include "anyglm/tracking/alarm.hpp"
#include "anyglm/tracking/forecasters.hpp"

namespace anyglm {

// An update only takes the rows in, so it adds all or none. Whatever follows from them, an alarm
// included, is worked out before the next question, and depends on the rows and their order alone.
class Tracking final : public ByRule {
 public:
  // Makes a policy with no rows and this many actions; 0 asks for one with a single parameter. Each
  // alarm gets as much delta as the set that it watches, so the sets should have half of the whole.
  using Renew = std::function<std::shared_ptr<Policy>(Index actions)>;

  // The policy has no rows, unless the state is about to be read from an archive.
  Tracking(std::shared_ptr<Policy> policy, Renew renew);

  // The policy that has the rows since the last change. Only this object may update it.
  const std::shared_ptr<Policy>& current();
  // How many rows had been learned at each alarm.
  const std::vector<Index>& changes();
  // The largest certified evidence of a change since the last one, over the actions.
  double evidence();

  Rule* rule() override { return rule_.get(); }
  Index dim() const override { return dim_; }
  double tolerance() const override { return tolerance_; }
  Index actions() override { return has_actions_ ? std::atomic_load(&policy_)->actions() : 0; }
  void update(const Batch& batch) override;
  void update_actions(const Batch& batch, const std::int64_t* actions) override;
  std::optional<bool> covers(const VectorView& theta) override;
  void offer(const RowsView& arms, Offer& out) override;
  // The current policy is archived by its owner.
  void archive(Archive& archive) override;

 private:
  struct Watched {
    SetBeliefs* known;
    Alarm alarm;
  };

  template <class Work>
  void with_parts(Work work);
  Watched& watched(Index action);
  void learn(const Batch& row, std::int64_t action);
  void react();
  void catch_up();

  std::shared_ptr<Policy> policy_;
  std::shared_ptr<Rule> rule_;
  Renew renew_;
  Index dim_;
  double tolerance_;
  bool has_actions_;

  std::vector<Watched> watched_;  // by action
  Forecasters forecasters_;
  Index rows_ = 0;
  std::vector<Index> changes_;

  std::optional<Index> unchecked_;  // the action of a row whose alarm has not been asked yet
  WaitingRows waiting_;
  std::deque<std::int64_t> waiting_actions_;
  Offer parts_;
  RowMatrix no_arms_;
};

}  // namespace anyglm
