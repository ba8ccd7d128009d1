// The policy interface and the optimistic policies.
#include "anyglm/common/interrupt.hpp"
#include "anyglm/policies/arm_search.hpp"
#include "anyglm/policies/optimistic.hpp"
#include "bindings/arms.hpp"
#include "bindings/features.hpp"

namespace anyglm::bindings {
namespace {

Index select(Policy& policy, const Array& array) {
  Index choice;
  with_arms(policy, array, [&](const RowsView& arms) { choice = policy.select(arms); });
  return choice;
}

// Every request is checked before the first is served. With a parameter for each action, a request
// may be one context.
std::vector<Index> select_many(Policy& policy, const Array& array) {
  const bool contexts = array.ndim() == 2 && policy.actions() > 0;
  if (array.ndim() != 3 && !contexts)
    fail("arms must have shape (B, K, d), one array of arms for each request, got ", array.ndim(),
         " dimensions");
  const Index count = contexts ? 1 : array.shape(1), dim = array.shape(array.ndim() - 1);
  std::vector<Index> choices(array.shape(0));
  const auto request = [&, data = array.data()](Index i) {
    return RowsView(data + i * count * dim, count, dim);
  };
  for (Index i = 0; i < Index(choices.size()); ++i) {
    try {
      check_arms(request(i), policy.dim());
    } catch (const std::invalid_argument& error) {
      fail("request ", i, ": ", error.what());
    }
  }
  warn(locked(policy, [&] {
    RowMatrix repeated;
    for (Index i = 0; i < Index(choices.size()); ++i) {
      if (contexts) repeated = request(i).replicate(policy.actions(), 1);
      choices[i] = policy.select(contexts ? view(repeated) : request(i));
      poll_interrupt(100 + count * dim * dim);
    }
    return policy.take_warning();
  }));
  return choices;
}

std::vector<Index> select_top(Policy& policy, const Array& array, Index count) {
  std::vector<Index> chosen;
  with_arms(policy, array, [&](const RowsView& arms) {
    if (count < 1 || count > arms.rows())
      fail("k must lie between 1 and the number of arms, ", arms.rows(), ", got ", count);
    chosen = policy.select_top(arms, count);
  });
  return chosen;
}

Array scores(Policy& policy, const Array& array) {
  Vector values;
  with_arms(policy, array, [&](const RowsView& arms) {
    values.resize(arms.rows());
    policy.scores(arms, values.data());
  });
  return to_array(values);
}

py::tuple select_audited(Optimistic& policy, const Array& array) {
  Index choice;
  std::vector<Bracket> brackets;
  with_arms(policy, array,
            [&](const RowsView& arms) { choice = policy.select_audited(arms, brackets); });
  Array table({Index(brackets.size()), Index(2)});
  double* out = table.mutable_data();
  for (const Bracket& bracket : brackets) *out++ = bracket.lower, *out++ = bracket.upper;
  return py::make_tuple(choice, table);
}

// Runs `work` for a checked infinite arm set, likewise.
template <class Work>
void with_arm_space(Policy& policy, const Space& arms, Work work) {
  check_arm_space(arms, policy.dim());
  warn(locked(policy, [&] {
    work();
    return policy.take_warning();
  }));
}

Array select_from(Optimistic& policy, const Space& arms) {
  Vector arm;
  with_arm_space(policy, arms, [&] { arm = policy.select_from(arms); });
  return to_array(arm);
}

py::tuple best_arm(Optimistic& policy, const Space& arms) {
  BestArm best;
  with_arm_space(policy, arms, [&] { best = policy.best_arm(arms); });
  return py::make_tuple(to_array(best.arm), best.score, best.gap, best.converged);
}

}  // namespace

void bind_policies(py::module_& module) {
  py::class_<Policy, std::shared_ptr<Policy>> base(module, "Policy");
  def_state(base);
  base.def("select", select)
      .def("select_many", select_many)
      .def("select_top", select_top)
      .def("scores", scores)
      .def("actions", &Policy::actions)
      .def("update",
           [](Policy& policy, const Features& x, const Array& r, const std::optional<Array>& w) {
             const Batch batch = x.batch(r, w);
             locked(policy, [&] { policy.update(batch); });
           })
      .def("update_row",
           [](Policy& policy, const Array& x, double r) {
             const Batch batch = {RowsView(x.data(), 1, x.size()), &r, nullptr};
             locked(policy, [&] { policy.update(batch); });
           })
      .def("reseed", [](Policy& policy, const Random::Seed& seed) {
        locked(policy, [&] { policy.reseed(seed); });
      });

  py::class_<Optimistic, Policy, std::shared_ptr<Optimistic>>(module, "Optimistic")
      .def(py::init<std::shared_ptr<ConfidenceSet>>())
      .def("select_from", select_from)
      .def("best_arm", best_arm)
      .def("cubic_readings",
           [](Optimistic& policy) {
             return locked(policy, [&] { return policy.cubic_readings(); });
           })
      .def("select_audited", select_audited);
  py::class_<ClosedFormOptimistic, Optimistic, std::shared_ptr<ClosedFormOptimistic>>(
      module, "ClosedFormOptimistic")
      .def(py::init<std::shared_ptr<EllipsoidalSet>>());
}

}  // namespace anyglm::bindings
