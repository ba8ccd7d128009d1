// The search for the best of some raw inputs. It differs from a search on their rows in that the
// residuals of a difference add, and in that no sample can lower them.
#pragma once

#include "anyglm/policies/best_arm_search.hpp"
#include "anyglm/rkhs/kernel_policy.hpp"

namespace anyglm {

class KernelSearch final : public SharedSearch {
 public:
  KernelSearch(const std::shared_ptr<ConfidenceSet>& set, FeatureMapPtr map, double slack);

  Index dim() const override { return lifted_.map().input_dim(); }
  void update(const Batch& batch) override;
  std::optional<bool> covers(const VectorView&) override { return std::nullopt; }
  std::optional<bool> covers_means(const RowsView& arms, const VectorView& means) override {
    return watch_.holds(lifted_.of(arms), means);
  }

 private:
  Locks hold(const RowsView& arms) override;
  double estimate(const RowsView&, Index arm) override {
    return SharedSearch::estimate(view(sampled_), arm);
  }
  void subtract(const RowsView& arms, Index leader, RowMatrix& differences) override;
  void add_gains(const RowsView&, const Challengers& challengers, double* out) override {
    SharedSearch::add_gains(view(sampled_), challengers, out);
  }

  LiftedArms lifted_;
  BandWatch watch_;
  RowMatrix sampled_;  // the arms' rows as the likelihood would see them, without eps
};

}  // namespace anyglm
