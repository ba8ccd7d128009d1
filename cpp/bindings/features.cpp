#include "bindings/features.hpp"

namespace anyglm::bindings {

bool Features::load(py::handle source) {
  if (py::isinstance<py::array>(source) || !py::hasattr(source, "starts")) {
    return bool(values_ = Array::ensure(source));
  }
  const Array values = py::object(source.attr("values"));
  const Whole<std::int64_t> starts = py::object(source.attr("starts"));
  const Whole<int> columns = py::object(source.attr("columns"));
  if (starts.size() == 0 || columns.size() != values.size()) return false;
  values_ = values, starts_ = starts, columns_ = columns;
  sparse_.emplace(SparseRows{starts.size() - 1, source.attr("dim").cast<Index>(), starts.data(),
                             columns.data(), values.data()});
  check_layout("X", sparse_->rows(), values.size());
  return true;
}

Batch Features::batch(const Array& responses, const std::optional<Array>& exposures) const {
  if (!sparse_) return as_batch(py::reinterpret_borrow<Array>(values_), responses, exposures);
  const SparseRows& rows = sparse_->rows();
  return {*sparse_, as_column("r", responses, rows.rows, rows.dim),
          exposures ? as_column("exposure", *exposures, rows.rows, rows.dim) : nullptr};
}

}  // namespace anyglm::bindings
