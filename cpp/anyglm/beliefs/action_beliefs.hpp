// Beliefs for each action, each with its own parameter and rows. Row k of a list of arms is the
// context of action k.
#pragma once

#include <atomic>

#include "anyglm/beliefs/beliefs.hpp"
#include "anyglm/beliefs/fit_prior.hpp"

namespace anyglm {

// The share of delta that an action's set gets, if there were `first` actions at first. Those share
// nine tenths. The shares of the later ones telescope to the last tenth.
inline double action_share(Index action, Index first) {
  constexpr double kReserve = 0.1;
  if (action < first) return (1 - kReserve) / double(first);
  return kReserve * double(first) / (double(action) * double(action + 1));
}

// Callers take `lock()`. The members can be reached from outside, so methods take theirs too.
class ActionBeliefs final : public Beliefs {
 public:
  // Members must be distinct, with one set of settings apart from delta, which `action_share` sets.
  ActionBeliefs(FamilyPtr family, const Beliefs& pattern, Index first_actions);
  void add(BeliefsPtr member);

  ObjectLock& lock() override { return lock_; }
  Index dim() const override { return dim_; }
  double tolerance() const override { return tolerance_; }
  Index actions() override { return count_; }

  void update(const Batch& batch) override;
  // Rows that the family refuses change nothing. If a member refuses one for a reason of its own,
  // the members before it keep theirs.
  void update_actions(const Batch& batch, const std::int64_t* actions) override;

  // Takes one parameter for all the actions, or theirs end to end.
  std::optional<bool> covers(const VectorView& theta) override;
  std::optional<bool> covers_means(const RowsView& arms, const VectorView& means) override;
  void offer(const RowsView& arms, Offer& out) override;
  void keep_fit() override;
  // The members are archived by their owners.
  void archive(Archive&) override {}

  void check_contexts(const RowsView& arms);

 private:
  void start_fit(Beliefs& member);
  void update_member(Beliefs& member, const Batch& batch);
  template <class Covers>
  std::optional<bool> all_cover(Covers covers);

  FamilyPtr family_;
  Index dim_, first_actions_;
  double tolerance_;
  std::vector<BeliefsPtr> members_;
  std::atomic<Index> count_{0};
  bool keeps_fits_ = false;
  std::optional<Columns> pooled_;  // of all the actions' rows
  ObjectLock lock_;
};

}  // namespace anyglm
