// Rows (x, w, r) in the caller's memory: r is the total response over w trials or units of
// exposure.
#pragma once

#include "anyglm/common/types.hpp"
#include "anyglm/families/family.hpp"

namespace anyglm {

struct Batch {
  RowsView features;
  const double* responses;
  const double* exposures = nullptr;  // null means 1

  Index size() const { return features.rows(); }
  VectorView x(Index i) const { return row_of(features, i); }
  double r(Index i) const { return responses[i]; }
  double w(Index i) const { return exposures ? exposures[i] : 1; }

  // Row i alone.
  Batch row(Index i) const {
    return {RowsView(x(i).data(), 1, features.cols()), responses + i,
            exposures ? exposures + i : nullptr};
  }
};

// Refuses a batch that the family cannot have produced, naming the row and the value.
void check_batch(const Batch& batch, const Family& family, Index dim);

}  // namespace anyglm
