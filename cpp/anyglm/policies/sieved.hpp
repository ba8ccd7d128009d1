// Of the arms that the sieve keeps, plays the best over the small set. With alpha = 1, or while the
// confidence set is empty, it plays as Optimistic does.
#pragma once

#include "anyglm/policies/optimistic.hpp"
#include "anyglm/policies/sieve.hpp"
#include "anyglm/policies/small_set.hpp"

namespace anyglm {

class Sieved final : public Policy {
 public:
  Sieved(std::shared_ptr<ConfidenceSet> set, double alpha, double optimism);

  ConfidenceSet& set() { return optimistic_.set(); }
  Optimistic& optimist() { return optimistic_; }
  SmallSet& small_set() { return small_; }
  double alpha() const { return alpha_; }

  ObjectLock& lock() override { return optimistic_.lock(); }
  Index dim() const override { return optimistic_.dim(); }
  double tolerance() const override { return optimistic_.tolerance(); }

  // The small set's score of each kept arm, and minus infinity for the others.
  void scores(const RowsView& arms, double* out) override;
  Index select(const RowsView& arms) override;
  std::vector<Index> select_top(const RowsView& arms, Index count) override;
  void update(const Batch& batch) override { optimistic_.update(batch); }
  std::optional<bool> covers(const VectorView& theta) override { return optimistic_.covers(theta); }
  const char* take_warning() override { return optimistic_.take_warning(); }
  void archive(Archive& archive) override { optimistic_.archive(archive); }

  // The sieve for these arms, until the next call or row. The set must not be empty.
  Sieve& sieve(const RowsView& arms);

 private:
  bool plays_optimist() { return alpha_ == 1 || set().is_empty(); }
  Index favourite(const RowsView& arms, const std::vector<Index>& among);

  Optimistic optimistic_;
  double alpha_;
  SmallSet small_;
  RowMatrix directions_, candidates_;
  Sieve sieve_;
  int credit_ = 0;
};

// Rows 2 i and 2 i + 1 become arm i and its negative.
void both_directions(const RowsView& arms, RowMatrix& directions);

// The policy itself if it is optimistic, the one inside a sieved policy, or null.
Optimistic* optimist_of(Policy& policy);

}  // namespace anyglm
