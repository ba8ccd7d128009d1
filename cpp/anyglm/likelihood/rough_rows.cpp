#include "anyglm/likelihood/rough_rows.hpp"

#include "anyglm/kernel/dispatch.hpp"

namespace anyglm {

float* RoughRows::room_for(std::vector<Line>& lines, std::ptrdiff_t floats) {
  const std::size_t needed = (floats * sizeof(float) + sizeof(Line) - 1) / sizeof(Line);
  if (lines.size() < needed) {
    lines.reserve(needed);
    lines.resize(needed);
  }
  return lines.front().values;
}

void RoughRows::add_loss(const kernel::Passes& passes, const RowStore& store, Index epoch,
                         Index begin, const kernel::Point* points, int count) {
  if (epoch != epoch_) chunks_.clear();
  epoch_ = epoch;
  const std::size_t index = keeps_ ? begin / RowStore::kChunkRows : 0;
  if (chunks_.size() <= index) chunks_.resize(index + 1);
  Chunk& chunk = chunks_[index];
  kernel::Rows rows = store.span_from(begin);
  const std::ptrdiff_t padded =
      (rows.end + kernel::kTileRows - 1) / kernel::kTileRows * kernel::kTileRows;
  float* const tiles = room_for(chunk.lines, padded * (rows.dim + 3));
  if (chunk.rows < rows.end) {
    rows.begin = chunk.rows;
    kernel::active().convert(rows, tiles);
    chunk.rows = keeps_ ? rows.end : 0;
  }
  passes.rough_loss({tiles, rows.dim, rows.end, float(rows.shift)}, points, count,
                    room_for(scratch_, kernel::rough_scratch(rows.dim, count)));
}

}  // namespace anyglm
