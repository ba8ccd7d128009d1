#include "anyglm/lazy/moment_sums.hpp"

#include <algorithm>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/kernel/dispatch.hpp"

namespace anyglm {
namespace {

int round_up(int count, int unit) { return (count + unit - 1) / unit * unit; }

// Where the pair (k, l), k <= l, stands among the pairs.
int pair_index(int dim, int k, int l) { return k * dim - k * (k - 1) / 2 + l - k; }

// The number of distinct orders of i <= j <= k <= l.
double orders(int i, int j, int k, int l) {
  const int second = i == j ? 2 : 1, third = j == k ? second + 1 : 1, last = k == l ? third + 1 : 1;
  return 24.0 / (second * third * last);
}

}  // namespace

MomentSums::Buffer MomentSums::zeros(std::ptrdiff_t count) {
  Buffer buffer(static_cast<double*>(::operator new(count * sizeof(double), kAligned)));
  std::fill_n(buffer.get(), count, 0.0);
  return buffer;
}

MomentSums::MomentSums(Index dimension, bool with_third, bool with_fourth) {
  using kernel::kBlockRows, kernel::kSlabBand;
  const int dim = int(dimension), width = round_up(dim * (dim + 1) / 2, kBlockRows);
  const int row_stride = round_up(dim, kBlockRows) + kBlockRows;
  std::ptrdiff_t entries = 0;
  const auto add_slab = [&](int rows, int first) {
    slabs_.push_back({round_up(rows, kSlabBand), first / kBlockRows * kBlockRows, entries});
    entries += std::ptrdiff_t(slabs_.back().rows) * (width - slabs_.back().first);
  };
  add_slab(with_third ? dim : 0, 0);
  for (int j = 0; with_fourth && j < dim; ++j) add_slab(j + 1, pair_index(dim, j, j));

  factors_ = zeros(entries), sums_ = zeros(entries);
  rows_ = zeros(kTile * row_stride), scratch_ = zeros(kTile * (width + kBlockRows + row_stride));
  y_ = zeros(row_stride), image_ = zeros(row_stride), pairs_ = zeros(width + kBlockRows);
  layout_ = {dim,           width,          row_stride, int(slabs_.size()),
             slabs_.data(), factors_.get(), sums_.get()};
  count_orders();
}

void MomentSums::count_orders() {
  const int dim = layout_.dim;
  for (int index = 0; index < layout_.slab_count; ++index) {
    const kernel::Slab& slab = slabs_[index];
    const int j = index - 1;
    for (int i = 0; i < std::min(slab.rows, index == 0 ? dim : j + 1); ++i) {
      const std::ptrdiff_t row =
          slab.offset + std::ptrdiff_t(i) * (layout_.width - slab.first) - slab.first;
      for (int k = std::max(j, 0); k < dim; ++k) {
        for (int l = k; l < dim; ++l)
          factors_[row + pair_index(dim, k, l)] = index == 0 ? 2 - (k == l) : orders(i, j, k, l);
      }
    }
  }
}

void MomentSums::add(const Vector& x, double third, double fourth) {
  std::copy_n(x.data(), x.size(), rows_.get() + waiting_ * layout_.row_stride);
  third_[waiting_] = third, fourth_[waiting_] = fourth;
  if (++waiting_ == kTile) flush();
}

void MomentSums::flush() {
  if (waiting_ == 0) return;
  kernel::active().moments.add(layout_, rows_.get(), third_, fourth_, waiting_, scratch_.get());
  waiting_ = 0;
  ++flushes_;
  poll_interrupt(kTile * (slabs_.back().offset + std::int64_t(layout_.dim) * layout_.width));
}

// The additions within a tile, across tiles, along a slab's row, and across rows and slabs; and the
// products.
double MomentSums::rounding() const {
  return kEpsilon * double(kTile + flushes_ + layout_.width + 2 * layout_.dim + 16) / 2;
}

void MomentSums::third(const Vector& y, Vector& out) {
  std::copy_n(y.data(), y.size(), y_.get());
  kernel::active().moments.third(layout_, y_.get(), image_.get(), pairs_.get());
  out = VectorView(image_.get(), y.size());
}

double MomentSums::fourth(const MomentSums& holder) const {
  return kernel::active().moments.fourth(layout_, holder.y_.get(), holder.pairs_.get());
}

}  // namespace anyglm
