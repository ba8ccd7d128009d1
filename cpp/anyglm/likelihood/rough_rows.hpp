// The rows in single precision, for rough passes. They are converted a chunk at a time for each
// pass until `keep` is called, and from then on once. Either way a pass gives the same sums.
#pragma once

#include <vector>

#include "anyglm/likelihood/row_store.hpp"

namespace anyglm {

class RoughRows {
 public:
  void keep() { keeps_ = true; }

  // Adds the loss and gradient of the chunk that starts at row `begin`, at each point. The store
  // has only grown since the last call with the same epoch.
  void add_loss(const kernel::Passes& passes, const RowStore& store, Index epoch, Index begin,
                const kernel::Point* points, int count);

 private:
  struct alignas(kernel::kAlignment) Line {
    float values[kernel::kAlignment / sizeof(float)];
  };
  struct Chunk {
    std::vector<Line> lines;
    int rows = 0;
  };
  static float* room_for(std::vector<Line>& lines, std::ptrdiff_t floats);

  bool keeps_ = false;
  Index epoch_ = -1;
  std::vector<Chunk> chunks_;
  std::vector<Line> scratch_;
};

}  // namespace anyglm
