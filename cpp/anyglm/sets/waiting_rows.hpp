// Rows that have been accepted but not yet taken in. Taking one in may start a fit, which can be
// interrupted; because they wait here, an update still adds all its rows or none.
#pragma once

#include <optional>
#include <vector>

#include "anyglm/families/batch.hpp"

namespace anyglm {

class WaitingRows {
 public:
  explicit WaitingRows(Index dim) : dim_(dim) {}

  Index size() const { return Index(exposures_.size()) - taken_; }
  // Whether to take them in before pushing more, so that memory stays flat when rows repeat and no
  // question is asked.
  bool is_long() const { return size() > 4096; }

  // Adds all the rows or none, in the layout of the first that wait. Exposure 0 is left out.
  void push(const Batch& batch);

  // Good until the next call of any method.
  Batch rows();
  void pop(Index count);

  // Hands over the rows in order. If `take` throws, its row stays at the front.
  template <class Take>
  void drain(Take take) {
    for (; size() > 0; pop(1)) {
      poll_between_rows();
      take(rows().row(0));
    }
  }
  void poll_between_rows() const;

 private:
  Index dim_, taken_ = 0;
  bool is_sparse_ = false;
  std::vector<double> dense_, exposures_, responses_;
  SparseTable sparse_;
  std::optional<SparseReader> reader_;
};

}  // namespace anyglm
