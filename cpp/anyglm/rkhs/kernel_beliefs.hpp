// Beliefs about raw inputs: a kernel set, and the feature map that turns inputs into its rows.
#pragma once

#include "anyglm/beliefs/set_beliefs.hpp"
#include "anyglm/rkhs/band_watch.hpp"
#include "anyglm/rkhs/kernel_policy.hpp"

namespace anyglm {

class KernelBeliefs final : public SetBeliefs {
 public:
  KernelBeliefs(const std::shared_ptr<ConfidenceSet>& set, FeatureMapPtr map);

  Index dim() const override { return lifted_.map().input_dim(); }
  void update(const Batch& batch) override;
  std::optional<bool> covers(const VectorView&) override { return std::nullopt; }
  std::optional<bool> covers_means(const RowsView& arms, const VectorView& means) override {
    return watch_.holds(lifted_.of(arms), means);
  }
  void offer(const RowsView& arms, Offer& out) override;
  // The residuals of a difference add, unless the two inputs are the same.
  void subtract(const RowsView& inputs, const RowsView& rows, Index leader,
                RowMatrix& out) override;

 private:
  LiftedArms lifted_;
  BandWatch watch_;
  RowMatrix samples_;  // the arms' rows without eps, which no sample can lower
};

}  // namespace anyglm
