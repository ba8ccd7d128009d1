// A policy on raw inputs, made of one that has no confidence set and plays on their features.
#pragma once

#include "anyglm/policies/policy.hpp"
#include "anyglm/rkhs/feature_map.hpp"

namespace anyglm {

// The rows of the latest arms, so that a list which is offered again costs no call of the kernel.
class LiftedArms {
 public:
  explicit LiftedArms(FeatureMapPtr map) : map_(std::move(map)) {}

  const FeatureMap& map() const { return *map_; }

  // They last until the next call.
  RowsView of(const RowsView& arms);

 private:
  FeatureMapPtr map_;
  RowMatrix arms_, rows_;
};

class KernelPolicy final : public Policy {
 public:
  KernelPolicy(std::shared_ptr<Policy> inner, FeatureMapPtr map);

  ObjectLock& lock() override { return inner_->lock(); }
  Index dim() const override { return lifted_.map().input_dim(); }
  double tolerance() const override { return inner_->tolerance(); }

  void scores(const RowsView& arms, double* out) override { inner_->scores(lifted_.of(arms), out); }
  Index select(const RowsView& arms) override { return inner_->select(lifted_.of(arms)); }
  std::vector<Index> select_top(const RowsView& arms, Index count) override {
    return inner_->select_top(lifted_.of(arms), count);
  }
  void update(const Batch& batch) override { inner_->update(lifted_.map().lift(batch).rows()); }
  std::optional<bool> covers_means(const RowsView& arms, const VectorView& means) override {
    return inner_->covers_means(lifted_.of(arms), means);
  }
  void archive(Archive& archive) override { inner_->archive(archive); }

 private:
  std::shared_ptr<Policy> inner_;
  LiftedArms lifted_;
};

}  // namespace anyglm
