// Two ways to replace stored rows by fewer rows with the same loss.
#pragma once

#include "anyglm/likelihood/row_store.hpp"

namespace anyglm {

struct Compaction {
  bool changed = false;
  bool rounded = false;  // the new rows give the old loss only to within rounding
};

// Adds up w and r over rows with equal x, if at least an eighth of the rows go.
Compaction merge_repeats(RowStore& rows);

// Dense Gaussian rows only: replaces sqrt(w) [X y], from row `begin` on, by the d + 1 rows of its
// QR factor. These are the sufficient statistics in a form whose loss is a sum of squares, so
// nothing cancels. `Real` is the type that the arithmetic is done in: double or Wide.
template <class Real>
void triangularize(RowStore& rows, Index begin);

}  // namespace anyglm
