// Theorem 3.1: {theta in the space : L(theta) - L(mle) <= beta^2}.
#pragma once

#include "anyglm/common/errors.hpp"
#include "anyglm/sets/paper_radius.hpp"
#include "anyglm/sets/sublevel_set.hpp"

namespace anyglm {

class LikelihoodRatioSet final : public SublevelSet {
 public:
  LikelihoodRatioSet(SetSettings settings, Lipschitz lipschitz, PaperRadius::Formula formula = {})
      : SublevelSet(std::move(settings)), radius_(*this, lipschitz, std::move(formula)) {}

  std::optional<double> joinable_depth() override {
    if (radius_.is_custom()) return std::nullopt;
    return depth();
  }

  double p_value(const VectorView& x, double value, Alternative alternative) override {
    if (radius_.is_custom()) {
      fail(
          "p_value needs the paper's radius: how a custom squared_radius depends on delta is "
          "unknown");
    }
    return SublevelSet::p_value(x, value, alternative);
  }

  void archive(Archive& archive) override {
    SublevelSet::archive(archive);
    radius_.archive(archive);
  }

 private:
  void absorb(const Batch& batch) override { radius_.append(batch, likelihood_); }
  Level level() override { return {radius_.squared(), true}; }

  PaperRadius radius_;
};

}  // namespace anyglm
