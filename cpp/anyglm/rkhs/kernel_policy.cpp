#include "anyglm/rkhs/kernel_policy.hpp"

#include "anyglm/common/errors.hpp"

namespace anyglm {

RowsView LiftedArms::of(const RowsView& arms) {
  if (arms.rows() != arms_.rows() || arms.cols() != arms_.cols() || arms != arms_) {
    RowMatrix copy = arms, rows = map_->lift("arms", arms);
    arms_.swap(copy);
    rows_.swap(rows);
  }
  return view(rows_);
}

KernelPolicy::KernelPolicy(std::shared_ptr<Policy> inner, FeatureMapPtr map, ConfidenceSet* set)
    : inner_(std::move(inner)), lifted_(std::move(map)) {
  if (inner_->dim() != lifted_.map().dim()) fail("the policy is not one for these features");
  if (set) watch_.emplace(*set);
}

Vector KernelPolicy::select_from(const Space&) {
  fail("a policy on a kernel cannot choose from an infinite arm set: offer it an array of inputs");
}

std::optional<bool> KernelPolicy::covers_means(const RowsView& arms, const VectorView& means) {
  const RowsView rows = lifted_.of(arms);
  return watch_ ? watch_->holds(rows, means) : inner_->covers_means(rows, means);
}

void KernelPolicy::update(const Batch& batch) { inner_->update(lifted_.map().lift(batch).rows()); }

}  // namespace anyglm
