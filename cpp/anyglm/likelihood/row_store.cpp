#include "anyglm/likelihood/row_store.hpp"

#include <cmath>

#include "anyglm/common/errors.hpp"
#include "anyglm/common/platform.hpp"

namespace anyglm {

static_assert(kMaxDim <= kernel::kMaxColumns);

void RowStore::set_sparse(bool sparse) {
  if (sparse == is_sparse()) return;
  width_ = sparse ? 0 : dim_;
  chunks_.clear();
  capacity_ = 0;
}

bool RowStore::same_features(Index a, Index b) const {
  if (is_sparse()) {
    const SparseRows x = nonzeros_.view(dim_);
    const auto same = [&](const auto* items) {
      return std::equal(items + x.starts[a], items + x.starts[a + 1], items + x.starts[b],
                        items + x.starts[b + 1]);
    };
    return same(x.columns) && same(x.values);
  }
  for (Index j = 0; j < dim_; ++j) {
    if (at(a, j) != at(b, j)) return false;
  }
  return true;
}

void RowStore::append_sparse(const Batch& batch, Index i, double w, double r, double sign) {
  const Index entries = batch.nonzeros(i);
  reserve(1, entries);
  batch.for_each_entry(i, [&](Index j, double value) { nonzeros_.add_entry(j, sign * value); });
  nonzeros_.end_row();
  longest_row_ = std::max(longest_row_, entries);
  open_row(w, r);
}

void RowStore::move_row(Index from, Index to) {
  for (Index j = 0; j < width_ + 2; ++j) start(to)[j * kernel::kBlockRows] = at(from, j);
  if (is_sparse()) nonzeros_.move_row(from, to);
}

void RowStore::truncate(Index size) {
  size_ = size;
  if (is_sparse()) nonzeros_.truncate(size);
}

RowStore::RowStore(const RowStore& other)
    : dim_(other.dim_),
      width_(other.width_),
      size_(other.size_),
      longest_row_(other.longest_row_),
      shift_(other.shift_),
      nonzeros_(other.nonzeros_) {
  if (size_ > 0) grow(size_);
  for (Index i = 0; i < size_; i += kernel::kBlockRows)
    std::copy_n(other.start(i), (width_ + 2) * kernel::kBlockRows, start(i));
}

RowStore::Chunk RowStore::allocate(Index rows) const {
  const std::size_t bytes = rows * (width_ + 2) * sizeof(double);
  void* memory = operator new(bytes, std::align_val_t{kernel::kAlignment});
  platform::prefer_huge_pages(memory, bytes);
  return Chunk(static_cast<double*>(memory),
               [](double* chunk) { operator delete(chunk, std::align_val_t{kernel::kAlignment}); });
}

void RowStore::grow(Index rows) {
  if (rows > kMaxStoredRows) fail("too many distinct rows: the limit is ", kMaxStoredRows);
  if (capacity_ < kChunkRows) {  // the first chunk starts small
    Index capacity = 4 * kernel::kBlockRows;
    while (capacity < std::min(rows, kChunkRows)) capacity *= 2;
    Chunk first = allocate(capacity);
    if (capacity_ > 0) std::copy_n(chunks_[0].get(), capacity_ * (width_ + 2), first.get());
    chunks_.resize(1);
    chunks_[0] = std::move(first);
    capacity_ = capacity;
  }
  try {
    const Index missing = (rows - capacity_ + kChunkRows - 1) / kChunkRows;
    const Chunk slab = missing > 0 ? allocate(missing * kChunkRows) : nullptr;
    for (Index k = 0; k < missing; ++k, capacity_ += kChunkRows) {
      chunks_.emplace_back(slab, slab.get() + k * kChunkRows * (width_ + 2));
    }
  } catch (const std::bad_alloc&) {
    release_spare_chunks();
    throw;
  }
}

void RowStore::release_spare_chunks() {
  for (; capacity_ > size_ + 2 * kChunkRows; capacity_ -= kChunkRows) chunks_.pop_back();
}

void RowStore::archive(Archive& archive, const std::string& name) {
  if (archive.reading()) {
    truncate(0);
    set_sparse(archive.has(name + ".starts"));
  }
  if (is_sparse()) return archive_sparse(archive, name);
  const Index width = dim_ + 2;
  std::vector<double> flat(size_ * width);
  for (Index i = 0; i < size_; ++i) {
    for (Index j = 0; j < width; ++j) flat[i * width + j] = at(i, j);
  }
  archive.field(name, flat);
  if (!archive.reading()) return;
  if (flat.size() % width != 0) Archive::damaged(name);
  for (const double* row = flat.data(); row != flat.data() + flat.size(); row += width) {
    if (!VectorView(row, width).allFinite() || !(row[dim_] > 0)) Archive::damaged(name);
    append(row, row[dim_], row[dim_ + 1]);
  }
}

void RowStore::archive_sparse(Archive& archive, const std::string& name) {
  const SparseRows x = nonzeros_.view(dim_);
  std::vector<double> starts(x.starts, x.starts + size_ + 1), w(size_), r(size_);
  std::vector<double> columns(x.columns, x.columns + x.starts[size_]);
  std::vector<double> values(x.values, x.values + x.starts[size_]);
  for (Index i = 0; i < size_; ++i) w[i] = this->w(i), r[i] = this->r(i);
  archive.field(name + ".starts", starts);
  archive.field(name + ".columns", columns);
  archive.field(name + ".values", values);
  archive.field(name + ".exposures", w);
  archive.field(name + ".responses", r);
  if (!archive.reading()) return;

  const auto within = [](const std::vector<double>& numbers, double least, double most) {
    const auto array = VectorView(numbers.data(), Index(numbers.size())).array();
    return (array >= least && array <= most).all();
  };
  constexpr double kLargest = std::numeric_limits<double>::max();
  if (starts.size() != w.size() + 1 || r.size() != w.size() || columns.size() != values.size() ||
      !within(starts, 0, double(values.size())) || !within(columns, 0, double(dim_)) ||
      !within(values, -kLargest, kLargest) || !within(r, -kLargest, kLargest) ||
      !within(w, std::numeric_limits<double>::min(), kLargest)) {
    Archive::damaged(name);
  }
  const std::vector<std::int64_t> whole_starts(starts.begin(), starts.end());
  const std::vector<int> whole_columns(columns.begin(), columns.end());
  const SparseReader reader(
      {Index(w.size()), dim_, whole_starts.data(), whole_columns.data(), values.data()});
  check_layout("the saved state", reader.rows(), Index(values.size()));
  const Batch batch(reader, r.data(), w.data());
  reserve(batch.size(), Index(values.size()));
  for (Index i = 0; i < batch.size(); ++i) append_sparse(batch, i, w[i], r[i], 1);
}

}  // namespace anyglm
