// Feature maps of users' kernels, and the sets and policies on them.
#include "anyglm/rkhs/kernel_beliefs.hpp"
#include "anyglm/rkhs/kernel_set.hpp"
#include "bindings/bindings.hpp"

namespace anyglm::bindings {
namespace {

using MapHandle = std::shared_ptr<FeatureMap>;

Array rows_to_array(const RowsView& rows) {
  return to_array({rows.rows(), rows.cols()}, rows.data());
}

KernelFunction as_kernel(py::function function) {
  return [function = std::move(function)](const RowsView& a, const RowsView& b, RowMatrix& gram) {
    const WithGil held;
    const auto values = call_python(function, rows_to_array(a), rows_to_array(b)).cast<Array>();
    if (values.ndim() != 2 || values.shape(0) != a.rows() || values.shape(1) != b.rows()) {
      fail("the kernel must return a matrix of shape (", a.rows(), ", ", b.rows(), ") for ",
           a.rows(), " and ", b.rows(), " inputs, got shape ",
           std::string(py::str(values.attr("shape"))));
    }
    std::copy_n(values.data(), gram.size(), gram.data());
  };
}

// The map's copy of the kernel counts no Python reference, so it needs no GIL to come or go.
template <class Source>
MapHandle make_map(py::function function, const Array& points, Source& source) {
  const auto kernel = std::make_shared<KernelFunction>(as_kernel(std::move(function)));
  const RowsView rows = as_rows("points", points);
  const WithoutGil released;
  return std::make_shared<FeatureMap>([kernel](auto&... values) { (*kernel)(values...); }, rows,
                                      source);
}

Array lift_inputs(const FeatureMap& map, const Array& inputs, const std::optional<Array>& against) {
  const RowsView first = as_row_or_rows("X", inputs);
  const RowsView second = against ? as_row_or_rows("against", *against) : first;
  RowMatrix rows;
  {
    const WithoutGil released;
    rows = against ? map.lift_differences(first, second) : map.lift("X", first);
  }
  return rows_to_array(view(rows));
}

}  // namespace

void bind_kernels(py::module_& module) {
  py::class_<FeatureMap, MapHandle>(module, "FeatureMap")
      .def("rank", &FeatureMap::rank)
      .def("lift", lift_inputs)
      .def("state", [](const FeatureMap& map) {
        Archive archive;
        map.write(archive);
        return to_dict(archive);
      });
  module.def("feature_map", make_map<const double>);
  module.def("saved_feature_map", [](py::function kernel, const Array& points, py::dict state) {
    Archive archive = to_archive(state);
    return make_map(std::move(kernel), points, archive);
  });

  py::class_<KernelSet>(module, "KernelSet")
      .def(py::init([](std::shared_ptr<Family> family, std::shared_ptr<Space> space, double delta,
                       double tolerance, std::optional<double> prior_scale) {
        return make_kernel_set({family, space, delta, tolerance}, prior_scale);
      }))
      .def("set", [](KernelSet& parts) { return parts.set; })
      .def("update",
           [](KernelSet& parts, const Array& inputs, const Array& rows, const Array& r,
              const std::optional<Array>& w) {
             const RowsView origins = as_rows("X", inputs);
             const Batch batch = as_batch(rows, r, w).from(origins);
             if (origins.rows() != batch.size()) fail("each row needs its input");
             locked(*parts.set, [&] { parts.set->update(batch); });
           })
      .def("prior_scale", [](KernelSet& parts) { return parts.prior_scale; })
      .def("allowance", [](KernelSet& parts) { return locked(*parts.set, parts.allowance); });

  py::class_<KernelPolicy, Policy, std::shared_ptr<KernelPolicy>>(module, "KernelPolicy")
      .def(py::init<std::shared_ptr<Policy>, MapHandle>());

  py::class_<KernelBeliefs, Beliefs, std::shared_ptr<KernelBeliefs>>(module, "KernelBeliefs")
      .def(py::init<std::shared_ptr<ConfidenceSet>, MapHandle>());
}

}  // namespace anyglm::bindings
