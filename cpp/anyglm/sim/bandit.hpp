// A GLM bandit. A round's regret is mu(best x.theta) - mu(x.theta), at that round's parameter.
#pragma once

#include "anyglm/sim/arm_source.hpp"
#include "anyglm/sim/environment.hpp"

namespace anyglm {

class Bandit final : public Environment {
 public:
  // Each row of `path` is the parameter for `every` rounds, and the last one stays. The path is
  // left in the caller's memory.
  Bandit(const Family& family, const RowsView& path, Index every, ArmSource& arms);

  Index dim() const override { return path_.cols(); }
  std::optional<VectorView> theta() override { return row_of(path_, current_); }
  Step play(Policy& policy, Index round, Streams& streams) override;

 private:
  const Family& family_;
  RowsView path_;
  Index every_, current_ = 0;  // the latter is the row of the next round
  ArmSource& arms_;
};

}  // namespace anyglm
