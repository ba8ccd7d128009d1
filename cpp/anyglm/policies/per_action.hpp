// One policy for each action, each with its own parameter and rows. Row k of `arms` is action k's
// context, and the members' rule is applied across the actions: their ends are compared, lazily
// where they have a set.
#pragma once

#include "anyglm/policies/sieved.hpp"

namespace anyglm {

// Callers take `lock()`. The members can be reached from outside, so methods take theirs too.
class PerAction final : public Policy {
 public:
  using Locks = std::vector<std::unique_lock<ObjectLock>>;

  // The members must be distinct, and of one kind with one set of settings apart from delta.
  PerAction(FamilyPtr family, std::vector<std::shared_ptr<Policy>> members);
  // The member gets a random stream of its own.
  void add(std::shared_ptr<Policy> member);

  Index dim() const override { return dim_; }
  double tolerance() const override { return tolerance_; }
  Index actions() override { return count_; }

  void scores(const RowsView& arms, double* out) override;
  Index select(const RowsView& arms) override;
  std::vector<Index> select_top(const RowsView& arms, Index count) override;

  void update(const Batch& batch) override;
  // Rows that the family refuses change nothing. If a member refuses one for a reason of its own,
  // the members before it keep theirs.
  void update_actions(const Batch& batch, const std::int64_t* actions) override;

  // Takes one parameter for all the actions, or theirs end to end.
  std::optional<bool> covers(const VectorView& theta) override;
  void reseed(const Random::Seed& seed) override;
  const char* take_warning() override;
  // The members are archived by their owners.
  void archive(Archive& archive) override { random_.archive(archive); }

  // These need the locks of `hold`.
  Policy& member(Index action) { return *members_[action]; }
  // For members that sieve. It lasts until the next question or row.
  Sieve& sieve(const RowsView& arms);
  bool has_sets() const { return optimists_.front() != nullptr; }
  ConfidenceSet& set(Index action) { return optimists_[action]->set(); }
  Locks hold();
  void check_contexts(const RowsView& arms);

 private:
  enum class Rule { kScores, kOptimism, kSieve };

  void admit(std::shared_ptr<Policy> member);
  void draw_seed(Policy& member);
  void tabulate_ends(ScoreTable& table, const RowsView& directions, Index each);
  std::vector<Index> choose_lazily(const RowsView& arms, Index count);
  Sieved& sieved(Index action) { return static_cast<Sieved&>(*members_[action]); }

  FamilyPtr family_;
  std::vector<std::shared_ptr<Policy>> members_;
  std::vector<Optimistic*> optimists_;  // null for members without a set
  std::atomic<Index> count_{0};
  Index dim_;
  double tolerance_;
  Rule rule_ = Rule::kScores;
  Random random_;
  const char* warning_ = nullptr;

  RowMatrix directions_;
  ScoreTable ranking_;
  Sieve sieve_;
};

}  // namespace anyglm
