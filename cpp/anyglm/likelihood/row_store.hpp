// Rows in the layout that the kernel reads. They live in chunks, so growing never copies the store.
#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

#include "anyglm/common/archive.hpp"
#include "anyglm/common/types.hpp"
#include "anyglm/kernel/kernel.hpp"

namespace anyglm {

class RowStore {
 public:
  static constexpr Index kChunkRows = 1024;

  // A row's predictor is x.theta + shift.
  explicit RowStore(Index dim, double shift = 0) : dim_(dim), shift_(shift) {}

  Index dim() const { return dim_; }
  Index size() const { return size_; }
  double shift() const { return shift_; }

  // Column j of row i: the features, then the exposure (j = dim) and the response (j = dim + 1).
  double& at(Index i, Index j) { return start(i)[j * kernel::kBlockRows]; }
  double at(Index i, Index j) const { return start(i)[j * kernel::kBlockRows]; }
  void read(Index i, Vector& x) const {
    for (Index j = 0; j < dim_; ++j) x[j] = at(i, j);
  }
  double w(Index i) const { return at(i, dim_); }
  double r(Index i) const { return at(i, dim_ + 1); }

  // After this, appending `extra` rows cannot fail.
  void reserve(Index extra) {
    if (size_ + extra > capacity_) grow(size_ + extra);
  }

  void append(const double* x, double w, double r, double sign = 1) {
    reserve(1);
    double* row = start(size_);
    if (size_++ % kernel::kBlockRows == 0) std::fill_n(row, (dim_ + 2) * kernel::kBlockRows, 0.0);
    for (Index j = 0; j < dim_; ++j) row[j * kernel::kBlockRows] = sign * x[j];
    row[dim_ * kernel::kBlockRows] = w;
    row[(dim_ + 1) * kernel::kBlockRows] = r;
  }

  void truncate(Index size) { size_ = size; }
  void release_spare_chunks();

  // The rows from `begin` to the end of its chunk.
  kernel::Rows span_from(Index begin) const {
    const Index base = begin / kChunkRows * kChunkRows;
    return {chunks_[begin / kChunkRows].get(), int(dim_), int(begin - base),
            int(std::min(size_ - base, kChunkRows)), shift_};
  }

  void archive(Archive& archive, const std::string& name);

 private:
  using Chunk = std::shared_ptr<double>;  // the chunks of a large batch share one allocation

  double* start(Index i) const {
    const auto row = std::size_t(i) % kChunkRows, lane = row % kernel::kBlockRows;
    return chunks_[std::size_t(i) / kChunkRows].get() + (row - lane) * (dim_ + 2) + lane;
  }
  Chunk allocate(Index rows) const;
  void grow(Index rows);

  Index dim_, size_ = 0, capacity_ = 0;
  double shift_;
  std::vector<Chunk> chunks_;
};

}  // namespace anyglm
