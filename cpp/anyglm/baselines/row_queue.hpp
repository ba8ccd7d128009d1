// Rows that have been accepted but not yet taken in. Taking one in may start a fit, which can be
// interrupted; because they wait here, an update still adds all its rows or none.
#pragma once

#include <vector>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/families/batch.hpp"

namespace anyglm {

class RowQueue {
 public:
  explicit RowQueue(Index dim) : dim_(dim) {}

  Index size() const { return Index(values_.size() - taken_) / (dim_ + 2); }
  // Whether to drain before pushing more, so that memory stays flat when no question is asked.
  bool is_long() const { return size() > 4096; }

  // Rows with exposure 0 are left out.
  void push(const Batch& batch) {
    const std::size_t needed = values_.size() + batch.size() * (dim_ + 2);
    if (needed > values_.capacity()) values_.reserve(std::max(needed, 2 * values_.capacity()));
    for (Index i = 0; i < batch.size(); ++i) {
      if (batch.w(i) == 0) continue;
      values_.insert(values_.end(), batch.x(i).data(), batch.x(i).data() + dim_);
      values_.push_back(batch.w(i));
      values_.push_back(batch.r(i));
    }
  }

  // Hands over the rows in order. If `take` throws, its row stays at the front.
  template <class Take>
  void drain(Take take) {
    if (values_.empty()) return;
    const bool several = size() > 1;
    for (; taken_ < values_.size(); taken_ += dim_ + 2) {
      if (several) poll_interrupt(dim_ * dim_ + 100);
      const double* row = values_.data() + taken_;
      take(Batch{RowsView(row, 1, dim_), row + dim_ + 1, row + dim_});
    }
    values_.clear();
    taken_ = 0;
    if (several) values_.shrink_to_fit();
  }

 private:
  Index dim_;
  std::vector<double> values_;
  std::size_t taken_ = 0;
};

}  // namespace anyglm
