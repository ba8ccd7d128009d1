// Rows in the layout that the kernel reads. They live in chunks, so growing never copies the store.
// Sparse rows keep only their exposures and responses there, beside a table of their nonzeros.
#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

#include "anyglm/common/archive.hpp"
#include "anyglm/families/batch.hpp"
#include "anyglm/kernel/kernel.hpp"

namespace anyglm {

class RowStore {
 public:
  static constexpr Index kChunkRows = 1024;

  // A row's predictor is x.theta + shift.
  explicit RowStore(Index dim, double shift = 0) : dim_(dim), width_(dim), shift_(shift) {}

  // A copy has rows of its own.
  RowStore(const RowStore& other);
  RowStore(RowStore&&) = default;
  RowStore& operator=(const RowStore& other) { return *this = RowStore(other); }
  RowStore& operator=(RowStore&&) = default;

  Index dim() const { return dim_; }
  Index size() const { return size_; }
  double shift() const { return shift_; }

  bool is_sparse() const { return width_ == 0; }
  // For an empty store.
  void set_sparse(bool sparse);
  // The most entries that any row has had.
  Index longest_row() const { return is_sparse() ? longest_row_ : dim_; }

  // Calls visit(column, value) for the entries of row i that are stored.
  template <class Visit>
  void for_each_entry(Index i, Visit visit) const {
    if (is_sparse()) {
      const SparseRows x = nonzeros_.view(dim_);
      for (auto k = x.starts[i]; k < x.starts[i + 1]; ++k) visit(Index(x.columns[k]), x.values[k]);
    } else {
      const double* row = start(i);
      for (Index j = 0; j < dim_; ++j) visit(j, row[j * kernel::kBlockRows]);
    }
  }
  void read(Index i, Vector& x) const {
    if (is_sparse()) x.setZero();
    for_each_entry(i, [&](Index j, double value) { x[j] = value; });
  }
  bool same_features(Index a, Index b) const;

  // Column j of row i, for dense rows.
  double at(Index i, Index j) const { return start(i)[j * kernel::kBlockRows]; }
  double w(Index i) const { return at(i, width_); }
  double r(Index i) const { return at(i, width_ + 1); }
  // The exposure for k = 0, and the response for k = 1.
  double& total(Index i, Index k) { return start(i)[(width_ + k) * kernel::kBlockRows]; }

  // After this, appending `extra` rows cannot fail, if they are dense or have so many nonzeros.
  void reserve(Index extra, Index nonzeros = 0) {
    if (size_ + extra > capacity_) grow(size_ + extra);
    if (is_sparse()) nonzeros_.reserve(extra, nonzeros);
  }

  void append(const double* x, double w, double r, double sign = 1) {
    if (is_sparse()) return append_sparse(Batch(RowsView(x, 1, dim_), &r), 0, w, r, sign);
    reserve(1);
    double* row = open_row(w, r);
    for (Index j = 0; j < dim_; ++j) row[j * kernel::kBlockRows] = sign * x[j];
  }
  // Takes the features of the batch's row i.
  void append(const Batch& batch, Index i, double w, double r, double sign = 1) {
    is_sparse() ? append_sparse(batch, i, w, r, sign) : append(batch.x(i).data(), w, r, sign);
  }

  // For dropping rows in one ascending sweep, which `truncate` ends.
  void move_row(Index from, Index to);
  void truncate(Index size);
  void release_spare_chunks();

  // The rows from `begin` to the end of its chunk.
  kernel::Rows span_from(Index begin) const {
    const Index base = begin / kChunkRows * kChunkRows;
    kernel::Rows span = {chunks_[begin / kChunkRows].get(), int(width_), int(begin - base),
                         int(std::min(size_ - base, kChunkRows)), shift_};
    if (is_sparse()) {
      const SparseRows x = nonzeros_.view(dim_);
      span.sparse = {x.starts + base, x.columns, x.values, int(dim_)};
    }
    return span;
  }

  void archive(Archive& archive, const std::string& name);

 private:
  using Chunk = std::shared_ptr<double>;  // the chunks of a large batch share one allocation

  double* start(Index i) const {
    const auto row = std::size_t(i) % kChunkRows, lane = row % kernel::kBlockRows;
    return chunks_[std::size_t(i) / kChunkRows].get() + (row - lane) * (width_ + 2) + lane;
  }
  double* open_row(double w, double r) {
    double* row = start(size_);
    if (size_++ % kernel::kBlockRows == 0) std::fill_n(row, (width_ + 2) * kernel::kBlockRows, 0.0);
    row[width_ * kernel::kBlockRows] = w;
    row[(width_ + 1) * kernel::kBlockRows] = r;
    return row;
  }
  void append_sparse(const Batch& batch, Index i, double w, double r, double sign);
  void archive_sparse(Archive& archive, const std::string& name);
  Chunk allocate(Index rows) const;
  void grow(Index rows);

  Index dim_, width_;  // the features, and how many of them the chunks hold
  Index size_ = 0, capacity_ = 0, longest_row_ = 0;
  double shift_;
  std::vector<Chunk> chunks_;
  SparseTable nonzeros_;
};

}  // namespace anyglm
