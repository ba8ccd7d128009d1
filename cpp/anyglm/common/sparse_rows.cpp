#include "anyglm/common/sparse_rows.hpp"

namespace anyglm {

void check_layout(const char* name, const SparseRows& rows, Index entries) {
  bool sound = rows.rows >= 0 && rows.starts[0] == 0 && rows.starts[rows.rows] == entries &&
               std::is_sorted(rows.starts, rows.starts + rows.rows + 1);
  for (Index i = 0; sound && i < rows.rows; ++i) {
    int last = -1;
    for (auto k = rows.starts[i]; k < rows.starts[i + 1]; last = rows.columns[k++])
      sound &= rows.columns[k] > last && rows.columns[k] < rows.dim;
  }
  if (!sound) fail(name, " is a damaged sparse matrix: its indices are out of order or of range");
}

VectorView SparseReader::dense(Index i) const {
  if (held_ == i) return view(dense_);
  if (held_ >= 0) {
    for (auto k = rows_.starts[held_]; k < rows_.starts[held_ + 1]; ++k)
      dense_[rows_.columns[k]] = 0;
  }
  for (auto k = rows_.starts[i]; k < rows_.starts[i + 1]; ++k)
    dense_[rows_.columns[k]] = rows_.values[k];
  held_ = i;
  return view(dense_);
}

void SparseTable::move_row(Index from, Index to) {
  auto end = starts_[to];
  for (auto k = starts_[from]; k < starts_[from + 1]; ++k, ++end)
    columns_[end] = columns_[k], values_[end] = values_[k];
  starts_[to + 1] = end;
}

void SparseTable::truncate(Index rows) {
  starts_.resize(rows + 1);
  columns_.resize(starts_.back());
  values_.resize(starts_.back());
}

}  // namespace anyglm
