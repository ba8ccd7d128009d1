// T[y, y] = sum third (x.y)^2 x and Q[y^4] = sum fourth (x.y)^4 over weighted rows x, at a cost
// that does not depend on their number. kernel::Moments describes the layout.
#pragma once

#include <memory>
#include <vector>

#include "anyglm/common/types.hpp"
#include "anyglm/kernel/kernel.hpp"

namespace anyglm {

class MomentSums {
 public:
  MomentSums(Index dim, bool with_third, bool with_fourth);

  // About the multiplications behind one row, or one evaluation, of each sum.
  static double third_size(Index dim) { return double((dim + 2) * dim * (dim + 1)) / 2; }
  static double fourth_size(Index dim) { return square(square(double(dim) + 3.5)) / 24; }

  // Rows wait in a tile until it is full or `flush` is called.
  void add(const Vector& x, double third, double fourth);
  void flush();

  // Either sum is right to this share of the same sum with every factor replaced by its size.
  double rounding() const;

  void third(const Vector& y, Vector& out);
  // At the y that `holder`, of the same dimension, was last given for its third moment.
  double fourth(const MomentSums& holder) const;

 private:
  static constexpr int kTile = 64;

  struct Free {
    void operator()(double* data) const { ::operator delete(data, kAligned); }
  };
  static constexpr std::align_val_t kAligned{kernel::kAlignment};
  using Buffer = std::unique_ptr<double[], Free>;
  static Buffer zeros(std::ptrdiff_t count);

  void count_orders();

  std::vector<kernel::Slab> slabs_;
  kernel::Moments layout_;
  Buffer factors_, sums_, rows_, scratch_, y_, pairs_, image_;
  double third_[kTile], fourth_[kTile];
  int waiting_ = 0;
  Index flushes_ = 0;
};

}  // namespace anyglm
