// The rivals.
#include "anyglm/baselines/baselines.hpp"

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

}  // namespace

void bind_baselines(py::module_& module) {
  py::class_<EllipsoidalRival, Policy, std::shared_ptr<EllipsoidalRival>>(module,
                                                                          "EllipsoidalRival")
      .def("ellipsoid", [](EllipsoidalRival& rival) {
        const Ellipsoid set = locked(rival, [&] { return rival.ellipsoid(); });
        return py::make_tuple(to_array(set.centre), to_array(set.matrix), set.radius);
      });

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
  module.def("oful", with_handles(make_oful));
  module.def("thompson", with_handles(make_thompson));
  module.def("evill", with_handles(make_evill));
  module.def("greedy", with_handles(make_greedy));
  module.def("uniform", with_handles(make_uniform));
}

}  // namespace anyglm::bindings
