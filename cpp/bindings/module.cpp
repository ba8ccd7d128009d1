// The extension module anyglm._core, and the conversions that its parts share.
#include "anyglm/beliefs/beliefs.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/kernel/dispatch.hpp"
#include "anyglm/lazy/cubic_factors.hpp"
#include "bindings/bindings.hpp"

namespace anyglm::bindings {
namespace {

[[noreturn]] void refuse_shape(const char* name, const char* wanted, const Array& array) {
  fail(name, " must have shape ", wanted, ", got ", std::string(py::str(array.attr("shape"))));
}

py::object error_class(const char* name) {
  return py::module_::import("anyglm._base.errors").attr(name);
}

void check_signals() {
  const WithGil held;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

py::dict build_info() {
  py::list supported;
  for (const kernel::Table* table : kernel::supported()) supported.append(table->name);
#ifdef __clang__
  const char* compiler = "Clang " __clang_version__;
#else
  const char* compiler = "GCC " __VERSION__;
#endif
  return py::dict("kernel"_a = kernel::active().name, "supported_kernels"_a = supported,
                  "compiler"_a = compiler, "eigen"_a = EIGEN_VERSION_STRING);
}

}  // namespace

VectorView as_vector(const char* name, const Array& array) {
  if (array.ndim() != 1) refuse_shape(name, "(d,)", array);
  return {array.data(), array.shape(0)};
}

RowsView as_rows(const char* name, const Array& array) {
  if (array.size() == 0 && array.ndim() == 1) fail(name, " is empty: at least one row is needed");
  if (array.ndim() != 2) refuse_shape(name, "(rows, d)", array);
  return {array.data(), array.shape(0), array.shape(1)};
}

RowsView as_row_or_rows(const char* name, const Array& array) {
  if (array.ndim() == 1) return {array.data(), 1, array.shape(0)};
  if (array.ndim() != 2) refuse_shape(name, "(d,) or (rows, d)", array);
  return as_rows(name, array);
}

const double* as_column(const char* name, const Array& values, Index rows, Index dim) {
  if (values.ndim() > 2 || (values.ndim() == 2 && values.shape(1) != 1))
    refuse_shape(name, "(n,) or (n, 1)", values);
  if (values.size() != rows) {
    fail("lengths differ: X has ", rows, " row(s) of dimension ", dim, ", but ", name, " has ",
         values.size(), " value(s)");
  }
  return values.data();
}

Batch as_batch(const Array& features, const Array& responses,
               const std::optional<Array>& exposures) {
  const RowsView rows = as_row_or_rows("X", features);
  return {rows, as_column("r", responses, rows.rows(), rows.cols()),
          exposures ? as_column("exposure", *exposures, rows.rows(), rows.cols()) : nullptr};
}

Array to_array(Array::ShapeContainer shape, const double* values) {
  Array array(std::move(shape));
  std::copy_n(values, array.size(), array.mutable_data());
  return array;
}

Array to_array(const Vector& vector) { return to_array({vector.size()}, vector.data()); }

Array to_array(const Matrix& symmetric) {
  return to_array({symmetric.rows(), symmetric.cols()}, symmetric.data());
}

py::dict to_dict(const Archive& archive) {
  py::dict state;
  for (const auto& [name, values] : archive.fields())
    state[name.c_str()] = to_array({Index(values.size())}, values.data());
  return state;
}

Archive to_archive(const py::dict& state) {
  Archive::Fields fields;
  for (const auto& [key, value] : state) {
    const std::string name = py::str(key);
    const Array values = Array::ensure(value);
    if (!values) Archive::damaged(name);
    fields[name].assign(values.data(), values.data() + values.size());
  }
  return Archive(std::move(fields));
}

void warn(const char* message) {
  if (message && PyErr_WarnEx(error_class("GuaranteeWarning").ptr(), message, 2) != 0) {
    throw py::error_already_set();
  }
}

}  // namespace anyglm::bindings

PYBIND11_MODULE(_core_of_main_interpreter, module) {
  using namespace anyglm;
  using namespace anyglm::bindings;
  kernel::active();  // a wrong ANYGLM_KERNEL fails the import
  set_interrupt_hook(check_signals);
  py::register_local_exception_translator([](std::exception_ptr error) {
    try {
      if (error) std::rethrow_exception(error);
    } catch (const EmptySetError& empty) {
      py::set_error(error_class("EmptySetError"), empty.what());
    } catch (const Unsupported& refusal) {
      py::set_error(PyExc_TypeError, refusal.what());
    }
  });

  module.def("build_info", build_info);
  module.def("cubic_factors", [](double rho) {
    const auto value = anyglm::cubic::value_factors(rho), plane = anyglm::cubic::plane_factors(rho);
    return py::make_tuple(py::make_tuple(value.even, value.skewed),
                          py::make_tuple(plane.even, plane.skewed));
  });
  module.attr("MAX_DIM") = kMaxDim;
  module.attr("MAX_ARMS") = kMaxArms;
  module.attr("MAX_HORIZON") = kMaxHorizon;
  bind_model(module);
  bind_sets(module);
  bind_policies(module);
  bind_sieve(module);
  bind_baselines(module);
  bind_serving(module);
  bind_kernels(module);
  bind_simulation(module);
  bind_betting(module);
  bind_focused(module);
  bind_ranking(module);
}

// In a subinterpreter, pybind11's own start would wait for ever for the GIL.
extern "C" PYBIND11_EXPORT PyObject* PyInit__core() {
  if (PyInterpreterState_Get() == PyInterpreterState_Main())
    return PyInit__core_of_main_interpreter();
  PyErr_SetString(PyExc_ImportError,
                  "anyglm cannot be imported in a subinterpreter: use threads or processes");
  return nullptr;
}
