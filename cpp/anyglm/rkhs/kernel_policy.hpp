// A policy on raw inputs, made of one on their rows under a feature map.
#pragma once

#include "anyglm/policies/policy.hpp"
#include "anyglm/rkhs/band_watch.hpp"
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
  // `set` is the inner policy's kernel set, or null if it has a band of its own.
  KernelPolicy(std::shared_ptr<Policy> inner, FeatureMapPtr map, ConfidenceSet* set);

  Policy& inner() { return *inner_; }
  LiftedArms& lifted() { return lifted_; }

  ObjectLock& lock() override { return inner_->lock(); }
  Index dim() const override { return lifted_.map().input_dim(); }
  double tolerance() const override { return inner_->tolerance(); }

  void scores(const RowsView& arms, double* out) override { inner_->scores(lifted_.of(arms), out); }
  Index select(const RowsView& arms) override { return inner_->select(lifted_.of(arms)); }
  std::vector<Index> select_top(const RowsView& arms, Index count) override {
    return inner_->select_top(lifted_.of(arms), count);
  }
  Vector select_from(const Space&) override;
  void update(const Batch& batch) override;
  std::optional<bool> covers_means(const RowsView& arms, const VectorView& means) override;
  const char* take_warning() override { return inner_->take_warning(); }
  void archive(Archive& archive) override { inner_->archive(archive); }

 private:
  std::shared_ptr<Policy> inner_;
  LiftedArms lifted_;
  std::optional<BandWatch> watch_;
};

}  // namespace anyglm
