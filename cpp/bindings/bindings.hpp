// What the bindings of all layers share: arrays, locking and saved state.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "anyglm/common/archive.hpp"
#include "anyglm/common/errors.hpp"
#include "anyglm/common/object_lock.hpp"
#include "anyglm/families/batch.hpp"
#include "bindings/gil.hpp"

namespace anyglm {
enum class Alternative;
}

namespace anyglm::bindings {

using namespace py::literals;

// The Python layer converts its arguments to this, so nothing is copied here.
using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

VectorView as_vector(const char* name, const Array& array);
RowsView as_rows(const char* name, const Array& array);
// A vector counts as one row.
RowsView as_row_or_rows(const char* name, const Array& array);
// One value for each row of an X of this shape.
const double* as_column(const char* name, const Array& values, Index rows, Index dim);
// `responses` and `exposures` are flat, with one entry for each row.
Batch as_batch(const Array& features, const Array& responses,
               const std::optional<Array>& exposures);

// A copy. Unlike the constructor that takes a pointer, it reports a failed allocation.
Array to_array(Array::ShapeContainer shape, const double* values);
Array to_array(const Vector& vector);
Array to_array(const Matrix& symmetric);

// Runs `work` under the object's lock. The GIL goes first: a thread that holds the lock may need
// it.
template <class Object, class Work>
auto locked(Object& object, Work work) {
  const WithoutGil released;
  const std::lock_guard<ObjectLock> guard(object.lock());
  return work();
}

py::dict to_dict(const Archive& archive);
Archive to_archive(const py::dict& state);

// Adds `state()` and `restore(state)`; the latter is for a newly made object.
template <class Class>
void def_state(Class& cls) {
  using Object = typename Class::type;
  cls.def("state", [](Object& self) {
    Archive archive;
    locked(self, [&] { self.archive(archive); });
    return to_dict(archive);
  });
  cls.def("restore", [](Object& self, const py::dict& state) {
    Archive archive = to_archive(state);
    locked(self, [&] { self.archive(archive); });
  });
}

// Checks the null value and the name of the alternative that a p-value is asked for.
Alternative checked_test(double value, const std::string& name);

// Raises anyglm.GuaranteeWarning, unless the message is null.
void warn(const char* message);

void bind_model(py::module_& module);
void bind_sets(py::module_& module);
void bind_policies(py::module_& module);
void bind_sieve(py::module_& module);
void bind_baselines(py::module_& module);
void bind_serving(py::module_& module);
void bind_kernels(py::module_& module);
void bind_simulation(py::module_& module);
void bind_betting(py::module_& module);
void bind_focused(py::module_& module);
void bind_ranking(py::module_& module);

}  // namespace anyglm::bindings
