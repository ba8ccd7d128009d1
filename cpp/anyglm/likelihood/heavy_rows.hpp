// Rows with a huge exposure or count. One such row's loss can be 1e13 where
// differences of 1e-6 matter, so it is computed in extended precision, less its least value.
#pragma once

#include "anyglm/families/family.hpp"
#include "anyglm/likelihood/row_store.hpp"

namespace anyglm {

inline bool is_heavy(const Family& family, TermRow row) {
  constexpr double kHeavySize = 1e5;
  return family.cancelling_size(row) > kHeavySize;
}

// Adds the loss, less its saturated value, and the gradient of the rows from `begin` on. The sums
// do not cover the rounding of the gradient to a double.
void add_heavy_loss(const Family& family, const RowStore& rows, Index begin,
                    const kernel::Point& point);

}  // namespace anyglm
