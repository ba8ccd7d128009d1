// Rows given by their nonzeros: row i has values[k] in columns[k], for starts[i] <= k <
// starts[i + 1]. The columns of a row ascend.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "anyglm/common/errors.hpp"

namespace anyglm {

// After this, pushing `extra` items cannot fail.
template <class T>
void make_room(std::vector<T>& items, Index extra) {
  const std::size_t needed = items.size() + extra;
  if (needed > items.capacity()) items.reserve(std::max(needed, items.capacity() * 3 / 2));
}

// A view of memory that is kept elsewhere.
struct SparseRows {
  Index rows, dim;
  const std::int64_t* starts;
  const int* columns;
  const double* values;
};

// Refuses arrays of `entries` columns and values that are not laid out as above.
void check_layout(const char* name, const SparseRows& rows, Index entries);

// Such rows for code that wants them dense, one at a time.
class SparseReader {
 public:
  explicit SparseReader(const SparseRows& rows)
      : rows_(rows), dense_(Vector::Zero(std::clamp<Index>(rows.dim, 0, kMaxDim))) {}

  const SparseRows& rows() const { return rows_; }
  // Good until another row is asked for. The rows' dimension must have been checked.
  VectorView dense(Index i) const;

 private:
  SparseRows rows_;
  mutable Vector dense_;
  mutable Index held_ = -1;
};

// Such rows in memory of their own.
class SparseTable {
 public:
  SparseRows view(Index dim) const {
    return {Index(starts_.size()) - 1, dim, starts_.data(), columns_.data(), values_.data()};
  }

  // After this, adding so many rows and entries cannot fail.
  void reserve(Index rows, Index entries) {
    make_room(starts_, rows), make_room(columns_, entries), make_room(values_, entries);
  }
  // Adds to the row that `end_row` will finish. Zeros are left out.
  void add_entry(Index column, double value) {
    if (value != 0) columns_.push_back(int(column)), values_.push_back(value);
  }
  void end_row() { starts_.push_back(std::int64_t(values_.size())); }

  // For dropping rows in one ascending sweep: `to` takes the place after the last row moved.
  void move_row(Index from, Index to);
  void truncate(Index rows);

 private:
  std::vector<std::int64_t> starts_ = {0};
  std::vector<int> columns_;
  std::vector<double> values_;
};

}  // namespace anyglm
