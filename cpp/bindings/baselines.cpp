// The rivals.
#include "anyglm/baselines/baselines.hpp"

#include "anyglm/baselines/window.hpp"
#include "bindings/bindings.hpp"

namespace anyglm::bindings {
namespace {

using FamilyHandle = std::shared_ptr<Family>;
using SpaceHandle = std::shared_ptr<Space>;

EmkWeights weights_named(const std::string& name) {
  if (name != "uniform" && name != "bias")
    fail("weights must be 'uniform' or 'bias', got '", name, "'");
  return name == "uniform" ? EmkWeights::kUniform : EmkWeights::kBias;
}

// Python's handles point to objects that are not const.
template <class Result, class... Options>
auto with_handles(Result (*make)(FamilyPtr, SpacePtr, Options...)) {
  return [make](FamilyHandle family, SpaceHandle space, Options... options) {
    return make(family, space, options...);
  };
}

py::tuple rival_band(BandRival& rival, const Array& array) {
  const RowsView rows = as_rows("X", array);
  check_rows("X", rows, rival.dim());
  Vector centres(rows.rows()), half_widths(rows.rows());
  locked(rival, [&] { rival.band(rows, centres.data(), half_widths.data()); });
  return py::make_tuple(to_array(centres), to_array(half_widths));
}

// A Python object that the core may let go of while it does not hold the GIL.
std::shared_ptr<py::object> shared(py::object object) {
  return {new py::object(std::move(object)), [](py::object* kept) {
            const WithGil held;
            delete kept;
          }};
}

// `make_copy` returns a Python policy, which must stay alive, and the core's form of it.
std::shared_ptr<Window> make_window(py::function make_copy, Index keep, Index step) {
  const auto made = [function = shared(std::move(make_copy))] {
    const WithGil held;
    const py::tuple both = call_python(*function);
    return std::shared_ptr<Policy>(shared(both), both[1].cast<Policy*>());
  };
  return std::make_shared<Window>(made, keep, step);
}

}  // namespace

void bind_baselines(py::module_& module) {
  py::class_<EllipsoidalRival, Policy, std::shared_ptr<EllipsoidalRival>>(module,
                                                                          "EllipsoidalRival")
      .def("ellipsoid", [](EllipsoidalRival& rival) {
        const Ellipsoid set = locked(rival, [&] { return rival.ellipsoid(); });
        return py::make_tuple(to_array(set.centre), to_array(set.matrix), set.radius);
      });
  py::class_<BandRival, Policy, std::shared_ptr<BandRival>>(module, "BandRival")
      .def("band", rival_band);
  py::class_<Window, Policy, std::shared_ptr<Window>>(module, "Window")
      .def(py::init(&make_window))
      .def("teach",
           [](Window& window, Policy& other) { locked(window, [&] { window.teach(other); }); });

  module.def("ofulog_plus_set",
             [](FamilyHandle family, SpaceHandle space, double delta, double tolerance) {
               return make_ofulog_plus_set({family, space, delta, tolerance});
             });
  module.def("emk_set", [](FamilyHandle family, SpaceHandle space, double delta, double tolerance,
                           const std::string& weights, std::optional<double> ridge) {
    return make_emk_set({family, space, delta, tolerance}, weights_named(weights), ridge);
  });
  module.def("glbomd", with_handles(make_glbomd));
  module.def("rsglincb", with_handles(make_rsglincb));
  module.def("gloc", with_handles(make_gloc));
  module.def("ol2m", with_handles(make_ol2m));
  module.def("logistic_ucb1", with_handles(make_logistic_ucb1));
  module.def("discounted_thompson", with_handles(make_discounted_thompson));
  module.def("ecolog", with_handles(make_ecolog));
  module.def("glmucb", with_handles(make_glmucb));
  module.def("lgpucb", with_handles(make_lgpucb));
  module.def("oful", with_handles(make_oful));
  module.def("thompson", with_handles(make_thompson));
  module.def("evill", with_handles(make_evill));
  module.def("greedy", with_handles(make_greedy));
  module.def("uniform", with_handles(make_uniform));
}

}  // namespace anyglm::bindings
