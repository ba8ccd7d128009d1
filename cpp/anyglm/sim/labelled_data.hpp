// Classification as a bandit: a round shows one row, and the action that is its label earns 1.
// The rows come in passes, each in a new random order.
#pragma once

#include "anyglm/sim/environment.hpp"

namespace anyglm {

class LabelledData final : public Environment {
 public:
  // Every action's arm is the row itself; or, for a policy with one parameter of length
  // actions * d, the row in that action's block and zero elsewhere.
  enum Layout { kRowForEachAction, kBlocks };

  // The rows, which have been checked, and their labels stay in the caller's memory.
  LabelledData(const RowsView& rows, const std::int64_t* labels, Index actions, Layout layout);

  Index dim() const override { return arms_.cols(); }
  Step play(Policy& policy, Index round, Streams& streams) override;

 private:
  RowsView rows_;
  const std::int64_t* labels_;
  Index stride_;  // from one action's columns to the next's
  std::vector<Index> order_;
  RowMatrix arms_;
};

}  // namespace anyglm
