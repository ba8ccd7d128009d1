// A dense copy of a batch, whose features may then be changed.
#pragma once

#include "anyglm/families/batch.hpp"

namespace anyglm {

struct OwnedBatch {
  RowMatrix features, origins;  // the second may be empty
  Vector responses, exposures;

  explicit OwnedBatch(const Batch& batch)
      : features(batch.size(), batch.dim()), responses(batch.size()), exposures(batch.size()) {
    for (Index i = 0; i < batch.size(); ++i) {
      features.row(i) = batch.x(i);
      responses[i] = batch.r(i), exposures[i] = batch.w(i);
    }
  }

  Batch rows() const {
    return Batch(view(features), responses.data(), exposures.data()).from(view(origins));
  }
};

// Rows (phi, eps) as a likelihood takes them, with 0 for eps.
inline OwnedBatch without_residuals(const Batch& batch) {
  OwnedBatch copy(batch);
  copy.features.rightCols(1).setZero();
  return copy;
}

}  // namespace anyglm
