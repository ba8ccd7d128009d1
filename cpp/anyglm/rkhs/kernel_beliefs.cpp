#include "anyglm/rkhs/kernel_beliefs.hpp"

#include "anyglm/beliefs/offer.hpp"

namespace anyglm {

KernelBeliefs::KernelBeliefs(const std::shared_ptr<ConfidenceSet>& set, FeatureMapPtr map)
    : SetBeliefs(set), lifted_(std::move(map)), watch_(*set) {
  if (set->dim() != lifted_.map().dim()) fail("the set is not one for these features");
}

void KernelBeliefs::update(const Batch& batch) {
  const OwnedBatch lifted = lifted_.map().lift(batch);
  learn(lifted.rows(), without_residuals(lifted.rows()).rows());
}

void KernelBeliefs::offer(const RowsView& arms, Offer& out) {
  const RowsView rows = lifted_.of(arms);
  samples_ = rows;
  samples_.rightCols(1).setZero();
  out.parts().push_back({this, arms, rows, view(samples_), true});
}

void KernelBeliefs::subtract(const RowsView& inputs, const RowsView& rows, Index leader,
                             RowMatrix& out) {
  out = rows;
  for (Index i = 0; i < rows.rows(); ++i) {
    subtract_lifted(&out(i, 0), row_of(rows, leader), inputs.row(i) == inputs.row(leader));
  }
}

}  // namespace anyglm
