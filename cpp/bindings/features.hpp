// The features of a batch as Python gives them: an array, or the package's own SparseRows.
#pragma once

#include "bindings/bindings.hpp"

namespace anyglm::bindings {

class Features {
 public:
  // False if the source is neither.
  bool load(py::handle source);

  // As `as_batch`. The batch lives no longer than this.
  Batch batch(const Array& responses, const std::optional<Array>& exposures) const;

 private:
  template <class T>
  using Whole = py::array_t<T, py::array::c_style>;

  py::object values_, starts_, columns_;
  std::optional<SparseReader> sparse_;
};

}  // namespace anyglm::bindings

template <>
struct pybind11::detail::type_caster<anyglm::bindings::Features> {
  PYBIND11_TYPE_CASTER(anyglm::bindings::Features, const_name("Features"));
  bool load(handle source, bool) { return value.load(source); }
};
