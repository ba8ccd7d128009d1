// The sieve, the search for the best arm, and a policy for each action.
#include "anyglm/policies/per_action_search.hpp"
#include "bindings/arms.hpp"
#include "bindings/features.hpp"

namespace anyglm::bindings {
namespace {

using Actions = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;

void update_actions(PerAction& policy, const Actions& actions, const Features& x, const Array& r,
                    const std::optional<Array>& w) {
  const Batch batch = x.batch(r, w);
  if (actions.size() != batch.size()) {
    fail("lengths differ: X has ", batch.size(), " row(s), but action has ", actions.size(),
         " value(s)");
  }
  locked(policy, [&] { policy.update_actions(batch, actions.data()); });
}

void update_action(PerAction& policy, std::int64_t action, const Features& x, const Array& r,
                   const std::optional<Array>& w) {
  const Batch batch = x.batch(r, w);
  const std::vector<std::int64_t> actions(batch.size(), action);
  locked(policy, [&] { policy.update_actions(batch, actions.data()); });
}

std::optional<Index> winner(BestArmSearch& search, const Array& array, double slack) {
  std::optional<Index> found;
  with_arms(search, array, [&](const RowsView& arms) { found = search.winner(arms, slack); });
  return found;
}

py::tuple plan(BestArmSearch& search, const Array& array) {
  Index leader;
  Vector weights;
  with_arms(search, array, [&](const RowsView& arms) {
    weights.resize(arms.rows());
    leader = search.plan(arms, weights.data());
  });
  return py::make_tuple(leader, to_array(weights));
}

}  // namespace

void bind_sieve(py::module_& module) {
  py::class_<Sieved, Policy, std::shared_ptr<Sieved>>(module, "Sieved")
      .def(py::init<std::shared_ptr<ConfidenceSet>, double, double>());

  py::class_<PerAction, Policy, std::shared_ptr<PerAction>>(module, "PerAction")
      .def(py::init(
          [](std::shared_ptr<Family> family, std::vector<std::shared_ptr<Policy>> members) {
            return std::make_shared<PerAction>(std::move(family), std::move(members));
          }))
      .def("add",
           [](PerAction& policy, const std::shared_ptr<Policy>& member) {
             locked(policy, [&] { policy.add(member); });
           })
      .def("update_action", update_action)
      .def("update_actions", update_actions);

  py::class_<BestArmSearch, Policy, std::shared_ptr<BestArmSearch>>(module, "BestArmSearch")
      .def("winner", winner)
      .def("plan", plan)
      .def("stopped_at", [](BestArmSearch& search) {
        return locked(search, [&] { return search.stopped_at(); });
      });
  module.def(
      "shared_search",
      [](std::shared_ptr<ConfidenceSet> set, double slack) -> std::shared_ptr<BestArmSearch> {
        return std::make_shared<SharedSearch>(std::move(set), slack);
      });
  module.def("per_action_search",
             [](std::shared_ptr<PerAction> policy, double slack, std::optional<double> delta,
                Index first_actions) -> std::shared_ptr<BestArmSearch> {
               return locked(*policy, [&] {
                 return std::make_shared<PerActionSearch>(policy, slack, delta, first_actions);
               });
             });
}

}  // namespace anyglm::bindings
