// What a live service adds to a policy: random choices of known probability, and pending decisions.
#include "anyglm/serving/exploring.hpp"
#include "anyglm/serving/pending_choice.hpp"
#include "bindings/adapted_policy.hpp"
#include "bindings/arms.hpp"
#include "bindings/signals.hpp"

namespace anyglm::bindings {
namespace {

// The arms to play in place of `choices`, and the probability of each.
auto perturb(Exploration& exploration, const std::vector<Index>& choices, Index arms) {
  const Index count = Index(choices.size());
  if (count > arms) fail("the policy chose ", count, " arms of ", arms);
  std::vector<Index> played = choices;
  std::vector<double> probabilities(count);
  locked(exploration, [&] { exploration.perturb(played.data(), count, arms); });
  for (Index i = 0; i < count; ++i) {
    probabilities[i] = exploration.probability(played[i] == choices[i], arms);
  }
  return std::pair(played, probabilities);
}

std::vector<Index> choose_with_pending(PendingChoice& pending, const Array& array, Index count) {
  std::vector<Index> chosen;
  const char* warning = nullptr;
  with_arms(pending.policy(), array, [&](const RowsView& arms) {
    if (count < 1 || count > arms.rows())
      fail("k must lie between 1 and the number of arms, ", arms.rows(), ", got ", count);
    chosen = pending.choose(arms, count);
    warning = pending.take_warning();
  });
  warn(warning);
  return chosen;
}

void hold_pending(PendingChoice& pending, const Array& array, double exposure, Index action) {
  const VectorView x = as_vector("x", array);
  check_vector("x", x, pending.policy().dim());
  locked(pending, [&] { pending.hold(x, exposure, action); });
}

}  // namespace

void bind_serving(py::module_& module) {
  module.def("set_python_handler", set_python_handler);
  py::class_<AdaptedPolicy, Policy, std::shared_ptr<AdaptedPolicy>>(module, "AdaptedPolicy")
      .def(py::init<py::object, Index, bool>());
  py::class_<Exploration> exploration(module, "Exploration");
  def_state(exploration);
  exploration.def(py::init<double>())
      .def("probability", &Exploration::probability)
      .def("perturb", perturb)
      .def("reseed", [](Exploration& self, const Random::Seed& seed) {
        locked(self, [&] { self.reseed(seed); });
      });
  py::class_<Exploring, Policy, std::shared_ptr<Exploring>>(module, "Exploring")
      .def(py::init<Policy&, Exploration&>(), py::keep_alive<1, 2>(), py::keep_alive<1, 3>());

  py::class_<PendingChoice> pending(module, "PendingChoice");
  def_state(pending);
  pending
      .def(py::init([](Policy& policy) {
             return locked(policy, [&] { return new PendingChoice(policy); });
           }),
           py::keep_alive<1, 2>())
      .def("choose", choose_with_pending)
      .def("hold", hold_pending)
      .def("release_oldest",
           [](PendingChoice& self) { locked(self, [&] { self.release_oldest(); }); })
      .def("clear", [](PendingChoice& self) { locked(self, [&] { self.clear(); }); });
}

}  // namespace anyglm::bindings
