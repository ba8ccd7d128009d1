#include "anyglm/common/errors.hpp"

#include <cmath>

namespace anyglm {

void check_positive(const char* name, double value) {
  if (!(value > 0) || !std::isfinite(value)) {
    fail(name, " must be positive and finite, got ", value);
  }
  if (value > kMaxMagnitude || value < 1 / kMaxMagnitude) {
    fail(name, " must lie between ", 1 / kMaxMagnitude, " and ", kMaxMagnitude, ", got ", value);
  }
}

void check_delta(double delta) {
  if (!(delta > 0 && delta < 1)) fail("delta must lie strictly between 0 and 1, got ", delta);
}

void check_rows(const char* name, const RowsView& rows, Index dim) {
  if (rows.cols() != dim) {
    fail(name, " has dimension ", rows.cols(), ", but the parameter has dimension ", dim);
  }
  if (VectorView(rows.data(), rows.size()).cwiseAbs().sum() <= kMaxMagnitude) return;
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < dim; ++j) check_entry(name, rows(i, j), i, j);
  }
}

void check_entry(const char* name, double value, Index row, Index column) {
  if (std::abs(value) <= kMaxMagnitude) return;
  fail(name, " has ", value, " in row ", row, ", column ", column,
       ": entries must be finite and at most ", kMaxMagnitude, " in size");
}

void check_vector(const char* name, const VectorView& vector, Index dim) {
  check_rows(name, RowsView(vector.data(), 1, vector.size()), dim);
}

void check_arms(const RowsView& arms, Index dim) {
  if (arms.rows() == 0) fail("arms is empty: at least one arm is needed");
  if (arms.rows() > kMaxArms) fail("there are ", arms.rows(), " arms; the limit is ", kMaxArms);
  check_rows("arms", arms, dim);
}

}  // namespace anyglm
