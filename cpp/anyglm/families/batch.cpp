#include "anyglm/families/batch.hpp"

#include <cmath>

#include "anyglm/common/errors.hpp"

namespace anyglm {

void check_batch(const Batch& batch, const Family& family, Index dim) {
  if (batch.is_sparse()) {
    check_rows("X", RowsView(nullptr, 0, batch.dim()), dim);
    for (Index i = 0; i < batch.size(); ++i) {
      batch.for_each_entry(i, [&](Index j, double value) { check_entry("X", value, i, j); });
    }
  } else {
    check_rows("X", RowsView(batch.x(0).data(), batch.size(), batch.dim()), dim);
  }
  for (Index i = 0; i < batch.size(); ++i) {
    const double w = batch.w(i), r = batch.r(i);
    const auto refuse = [&](const char* name, double value, auto... reason) {
      fail(name, " is ", value, " in row ", i, ": ", reason...);
    };
    if (!(std::abs(r) <= kMaxMagnitude)) {
      refuse("r", r, "a response must be finite and at most ", kMaxMagnitude, " in size");
    }
    if (w < 0) refuse("exposure", w, "it must not be negative");
    if (w != 0 && !(w <= kMaxMagnitude && w >= 1 / kMaxMagnitude)) {
      refuse("exposure", w, "it must be finite, and 0 or between ", 1 / kMaxMagnitude, " and ",
             kMaxMagnitude);
    }
    if (w == 0 && r != 0) refuse("r", r, "a row with exposure 0 can have no response");
    if (w > 0) family.check_response(i, w, r);
  }
}

}  // namespace anyglm
