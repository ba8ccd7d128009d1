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

KernelPolicy::KernelPolicy(std::shared_ptr<Policy> inner, FeatureMapPtr map)
    : inner_(std::move(inner)), lifted_(std::move(map)) {
  if (inner_->dim() != lifted_.map().dim()) fail("the policy is not one for these features");
}

}  // namespace anyglm
