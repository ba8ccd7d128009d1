// The uses of the betting bound.
#include <cstring>

#include "anyglm/betting/experiment.hpp"
#include "anyglm/betting/policy_value.hpp"
#include "bindings/bindings.hpp"

namespace anyglm::bindings {
namespace {

py::tuple bound_policy_value(const Array& rewards, const Array& logged, const Array& target,
                             double low, double high, double delta) {
  const VectorView r = as_vector("rewards", rewards), p = as_vector("logged", logged),
                   q = as_vector("target", target);
  if (p.size() != r.size() || q.size() != r.size()) fail("lengths differ among a log's columns");
  const PolicyValue value = [&] {
    const WithoutGil released;
    return policy_value(r, p, q, {low, high}, delta);
  }();
  return py::make_tuple(value.estimate, value.interval.lower, value.interval.upper);
}

// One row for each number of blocks from `first` on.
Array experiment_looks(Experiment& experiment, Index arm, Index first) {
  std::vector<Experiment::Look> looks;
  locked(experiment, [&] {
    for (Index i = first; i <= experiment.blocks(); ++i) looks.push_back(experiment.look(arm, i));
  });
  Array table({Index(looks.size()), Experiment::kLookFields});
  if (!looks.empty()) std::memcpy(table.mutable_data(), looks.data(), table.nbytes());
  return table;
}

void bind_experiment(py::module_& module) {
  py::class_<Experiment> cls(module, "Experiment");
  def_state(cls);
  cls.def(py::init([](Index arms, Index covariates, double low, double high, double delta) {
       return std::make_unique<Experiment>(arms, covariates, Bracket{low, high}, delta);
     }))
      .def("update",
           [](Experiment& self, const Array& arms, const Array& totals, const Array& units,
              const Array& covariates, const std::vector<Index>& ends) {
             const ExperimentRows rows{as_vector("arms", arms), as_vector("totals", totals),
                                       as_vector("units", units),
                                       as_rows("covariates", covariates)};
             locked(self, [&] { self.update(rows, ends); });
           })
      .def("blocks", [](Experiment& self) { return locked(self, [&] { return self.blocks(); }); })
      .def("idle_blocks",
           [](Experiment& self) { return locked(self, [&] { return self.idle_blocks(); }); })
      .def("tallies",
           [](Experiment& self) {
             const Matrix tallies = locked(self, [&] { return self.tallies(); });
             return to_array({tallies.cols(), tallies.rows()}, tallies.data());
           })
      .def("looks", experiment_looks);
}

}  // namespace

void bind_betting(py::module_& module) {
  module.def("policy_value", bound_policy_value);
  bind_experiment(module);
}

}  // namespace anyglm::bindings
