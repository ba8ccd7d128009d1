// The uses of the betting bound, and the signs that put a verdict in doubt.
#include <cstring>

#include "anyglm/betting/experiment.hpp"
#include "anyglm/betting/policy_value.hpp"
#include "anyglm/signs/model_signs.hpp"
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

std::vector<VectorView> as_columns(std::initializer_list<const Array*> arrays) {
  std::vector<VectorView> columns;
  for (const Array* array : arrays) {
    if (columns.emplace_back(as_vector("a column", *array)).size() != columns[0].size())
      fail("lengths differ among the columns");
  }
  return columns;
}

double overdispersion(const Array& residuals, const Array& variances, double kurtosis, Index dim) {
  const auto columns = as_columns({&residuals, &variances});
  return pearson(columns[0], columns[1], kurtosis, dim).excess();
}

int bound_rate_sign(const Array& totals, const Array& units, bool counts, double most) {
  const auto columns = as_columns({&totals, &units});
  return int(rate_sign(columns[0], columns[1], {counts, most}));
}

py::tuple bound_group_signs(const Array& codes, const Array& totals, const Array& units,
                            const Array& scores, const Array& information, bool counts, double most,
                            double variance) {
  const auto columns = as_columns({&codes, &totals, &units, &scores, &information});
  const ScoredRows rows{columns[1], columns[2], columns[3], columns[4]};
  const GroupSigns signs = [&] {
    const WithoutGil released;
    return group_signs(columns[0], rows, {counts, most}, variance);
  }();
  return py::make_tuple(int(signs.repeats), signs.split_shift);
}

void bind_experiment(py::module_& module) {
  py::class_<Experiment> cls(module, "Experiment");
  def_state(cls);
  cls.def(py::init([](Index arms, const CovariateLevels& levels, double low, double high,
                      double delta, const Array& shares) {
       return std::make_unique<Experiment>(arms, levels, Bracket{low, high}, delta,
                                           as_vector("split", shares));
     }))
      .def(
          "update",
          [](Experiment& self, const Array& arms, const Array& totals, const Array& units,
             const Array& covariates, bool grouped, const std::vector<Index>& ends, bool labelled) {
            const ExperimentRows rows{as_vector("arms", arms), as_vector("totals", totals),
                                      as_vector("units", units), as_rows("covariates", covariates),
                                      grouped};
            locked(self, [&] { self.update(rows, ends, labelled); });
          })
      .def("blocks", [](Experiment& self) { return locked(self, [&] { return self.blocks(); }); })
      .def("unused",
           [](Experiment& self, Index arm) {
             const auto unused = locked(self, [&] { return self.unused(arm); });
             return py::make_tuple(unused.waiting, unused.left_out);
           })
      .def("signs",
           [](Experiment& self, Index arm) {
             const ExperimentSigns signs = locked(self, [&] { return self.signs(arm); });
             return py::make_tuple(signs.dispersion, int(signs.overdispersion),
                                   int(signs.unchecked), int(signs.rates), int(signs.repeats),
                                   int(signs.split_shift), int(signs.split_mismatch));
           })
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
  module.def("overdispersion", overdispersion);
  module.def("rate_sign", bound_rate_sign);
  module.def("group_signs", bound_group_signs);
  bind_experiment(module);
}

}  // namespace anyglm::bindings
