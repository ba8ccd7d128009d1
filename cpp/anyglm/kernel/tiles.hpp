// The rows of a span, taken a tile at a time. Only the kernel's own units include this.
#pragma once

#include "anyglm/kernel/kernel.hpp"
#include "anyglm/kernel/simd.hpp"

namespace anyglm::kernel {
namespace {

constexpr int kTilePacks = kTileRows / kLanes;

// Consecutive packs of rows. Column j of pack p starts at at(p) + j kBlockRows.
struct Packs {
  const Rows& rows;
  int first, count;

  ANYGLM_INLINE const double* at(int p) const {
    const unsigned row = unsigned(first + p) * kLanes;
    return rows.blocks + std::ptrdiff_t(row / kBlockRows) * (rows.dim + 2) * kBlockRows +
           row % kBlockRows;
  }
};

ANYGLM_INLINE Pack column(const double* pack, int j) { return load(pack + j * kBlockRows); }

Packs all_packs(const Rows& rows) {
  const int first = rows.begin / kLanes;
  return {rows, first, (rows.end + kLanes - 1) / kLanes - first};
}

template <class Visit>
ANYGLM_INLINE void for_each_tile(const Rows& rows, Visit visit) {
  const Packs all = all_packs(rows);
  for (int done = 0; done < all.count; done += kTilePacks) {
    const int left = all.count - done;
    visit(Packs{rows, all.first + done, left < kTilePacks ? left : kTilePacks});
  }
}

}  // namespace
}  // namespace anyglm::kernel
