#include "anyglm/rkhs/kernel_search.hpp"

#include "anyglm/common/errors.hpp"

namespace anyglm {

KernelSearch::KernelSearch(const std::shared_ptr<ConfidenceSet>& set, FeatureMapPtr map,
                           double slack)
    : SharedSearch(set, slack), lifted_(std::move(map)), watch_(*set) {
  if (SharedSearch::dim() != lifted_.map().dim()) fail("the set is not one for these features");
}

void KernelSearch::update(const Batch& batch) {
  SharedSearch::update(lifted_.map().lift(batch).rows());
}

KernelSearch::Locks KernelSearch::hold(const RowsView& arms) {
  sampled_ = lifted_.of(arms);
  sampled_.rightCols(1).setZero();
  return {};
}

void KernelSearch::subtract(const RowsView& arms, Index leader, RowMatrix& differences) {
  const RowsView rows = lifted_.of(arms);
  differences = rows;
  for (Index i = 0; i < arms.rows(); ++i) {
    subtract_lifted(&differences(i, 0), row_of(rows, leader), arms.row(i) == arms.row(leader));
  }
}

}  // namespace anyglm
