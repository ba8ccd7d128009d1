// A GLM bandit. A round's regret is mu(best x.theta) - mu(x.theta).
#pragma once

#include "anyglm/sim/arm_source.hpp"
#include "anyglm/sim/environment.hpp"

namespace anyglm {

class Bandit final : public Environment {
 public:
  Bandit(const Family& family, const VectorView& theta, ArmSource& arms);

  Index dim() const override { return theta_.size(); }
  std::optional<VectorView> theta() override { return view(theta_); }
  Step play(Policy& policy, Index round, Streams& streams) override;

 private:
  const Family& family_;
  Vector theta_;
  ArmSource& arms_;
};

}  // namespace anyglm
