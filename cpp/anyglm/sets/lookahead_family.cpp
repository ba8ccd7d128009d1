#include "anyglm/sets/lookahead_family.hpp"

#include "anyglm/kernel/dispatch.hpp"
#include "anyglm/likelihood/row_store.hpp"

namespace anyglm {

LookaheadFamily::LookaheadFamily(FamilyPtr family)
    : CustomFamily(family->dispersion(), family->self_concordance(), family->whole_line()),
      family_(std::move(family)) {}

void LookaheadFamily::foresee(const Batch& rows, const Vector& theta,
                              const Likelihood& taken) const {
  const Index rows_taken = taken.rows_seen();
  current_ = rows_taken - first_row_;
  if ((current_ < values_.rows() && current_ >= 0 && theta_ == theta) || rows.size() == 1) return;
  // The predictors come from the kernel, so that they round as they will in the row's own pass.
  const Index count = std::min({rows.size(), RowStore::kChunkRows, 64 + rows_taken / 8});
  RowStore block(theta.size());
  block.set_sparse(rows_taken > 0 ? taken.is_sparse() : rows.is_sparse());
  block.reserve(count);
  for (Index i = 0; i < count; ++i) block.append(rows, i, 1, 0);
  double z[RowStore::kChunkRows], unused[RowStore::kChunkRows];
  kernel::active().predict(block.span_from(0), theta.data(), nullptr, z, unused);
  Matrix values(count, 4);
  values.col(0) = VectorView(z, count);
  family_->evaluate(z, count, &values(0, 1), &values(0, 2), &values(0, 3));
  theta_ = theta;
  values_.swap(values);
  first_row_ = rows_taken, current_ = 0;
}

void LookaheadFamily::evaluate(const double* z, Index count, double* log_partition, double* mean,
                               double* slope) const {
  const bool known =
      count == 1 && current_ >= 0 && current_ < values_.rows() && *z == values_(current_, 0);
  // A faulty value is asked for again, so that a passing fault does not stick.
  if (!known || !values_.row(current_).allFinite() || values_(current_, 3) < 0) {
    return family_->evaluate(z, count, log_partition, mean, slope);
  }
  if (log_partition) *log_partition = values_(current_, 1);
  if (mean) *mean = values_(current_, 2);
  if (slope) *slope = values_(current_, 3);
}

}  // namespace anyglm
