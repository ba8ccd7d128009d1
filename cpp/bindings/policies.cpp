// Beliefs, the policy interface and optimism.
#include "anyglm/common/interrupt.hpp"
#include "anyglm/policies/arm_search.hpp"
#include "anyglm/rules/optimism.hpp"
#include "anyglm/rules/player.hpp"
#include "bindings/arms.hpp"
#include "bindings/features.hpp"

namespace anyglm::bindings {
namespace {

using Actions = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;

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
      check_arms(request(i), policy.dim() ? policy.dim() : dim);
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
    check_picks(count, arms.rows());
    chosen = policy.select_top(arms, count);
  });
  return chosen;
}

std::vector<Index> select_among(Policy& policy, const Array& array, const Available& available,
                                Index count) {
  std::vector<Index> chosen;
  with_arms(policy, array, [&](const RowsView& arms) {
    check_available(available, arms.rows());
    check_picks(count, Index(available.size()));
    chosen = policy.select_among(arms, available, count);
  });
  return chosen;
}

void update_actions(Beliefs& beliefs, const Actions& actions, const Features& x, const Array& r,
                    const std::optional<Array>& w) {
  const Batch batch = x.batch(r, w);
  if (actions.size() != batch.size()) {
    fail("lengths differ: X has ", batch.size(), " row(s), but action has ", actions.size(),
         " value(s)");
  }
  locked(beliefs, [&] { beliefs.update_actions(batch, actions.data()); });
}

void update_action(Beliefs& beliefs, std::int64_t action, const Features& x, const Array& r,
                   const std::optional<Array>& w) {
  const Batch batch = x.batch(r, w);
  const std::vector<std::int64_t> actions(batch.size(), action);
  locked(beliefs, [&] { beliefs.update_actions(batch, actions.data()); });
}

std::optional<bool> covers(Beliefs& beliefs, const Array& array) {
  const VectorView theta = as_vector("theta", array);
  check_vector("theta", theta, beliefs.actions() ? theta.size() : beliefs.dim());
  return locked(beliefs, [&] { return beliefs.covers(theta); });
}

Array scores(Policy& policy, const Array& array) {
  Vector values;
  with_arms(policy, array, [&](const RowsView& arms) {
    values.resize(arms.rows());
    policy.scores(arms, values.data());
  });
  return to_array(values);
}

// Selects, and gives the narrowest bracket that the choice relied on for each arm's score.
py::tuple select_audited(Player& policy, const Array& array) {
  Index choice;
  std::vector<Bracket> brackets;
  with_arms(policy, array, [&](const RowsView& arms) {
    brackets.resize(arms.rows());
    choice = policy.ask(arms, nullptr, [&](Offer& offer) {
      const struct Audit {
        Shortlist& list;
        ~Audit() { list.audit = nullptr; }
      } audit{offer.part(0).known->audit()};
      if (offer.is_shared()) audit.list.audit = &brackets;
      return policy.rule()->select(offer);
    });
  });
  Array table({Index(brackets.size()), Index(2)});
  double* out = table.mutable_data();
  for (const Bracket& bracket : brackets) *out++ = bracket.lower, *out++ = bracket.upper;
  return py::make_tuple(choice, table);
}

// Runs `work` for a checked infinite arm set, likewise.
template <class Work>
void with_arm_space(Policy& policy, const Space& arms, Work work) {
  check_arm_space(arms, policy.dim() ? policy.dim() : arms.dim());
  warn(locked(policy, [&] {
    work();
    return policy.take_warning();
  }));
}

Array select_from(Policy& policy, const Space& arms) {
  Vector arm;
  with_arm_space(policy, arms, [&] { arm = policy.select_from(arms); });
  return to_array(arm);
}

py::tuple best_arm(Player& policy, const Space& arms) {
  BestArm best;
  with_arm_space(policy, arms, [&] {
    best = policy.ask_of_space([&](Offer& offer) { return Optimism::best_arm(offer, arms); });
  });
  return py::make_tuple(to_array(best.arm), best.score, best.gap, best.converged);
}

}  // namespace

void check_available(const Available& available, Index arms) {
  if (available.empty()) fail("available is empty: at least one arm must be available");
  Index last = -1;
  for (Index arm : available) {
    if (arm < 0 || arm >= arms)
      fail("available holds ", arm, ": it must lie between 0 and ", arms - 1);
    if (std::exchange(last, arm) >= arm) fail("available must name each arm once, in order");
  }
}

void check_picks(Index count, Index arms) {
  if (count < 1 || count > arms) {
    fail("k must lie between 1 and the number of arms, ", arms, ", got ", count);
  }
}

void bind_policies(py::module_& module) {
  py::class_<Beliefs, BeliefsPtr> beliefs(module, "Beliefs");
  def_state(beliefs);
  beliefs.def("actions", &Beliefs::actions)
      .def("covers", covers)
      .def("update",
           [](Beliefs& self, const Features& x, const Array& r, const std::optional<Array>& w) {
             const Batch batch = x.batch(r, w);
             locked(self, [&] { self.update(batch); });
           })
      .def("update_row",
           [](Beliefs& self, const Array& x, double r) {
             const Batch batch = {RowsView(x.data(), 1, x.size()), &r, nullptr};
             locked(self, [&] { self.update(batch); });
           })
      .def("update_action", update_action)
      .def("update_actions", update_actions);
  py::class_<SetBeliefs, Beliefs, std::shared_ptr<SetBeliefs>>(module, "SetBeliefs")
      .def(py::init<std::shared_ptr<ConfidenceSet>>());
  py::class_<ClosedFormBeliefs, Beliefs, std::shared_ptr<ClosedFormBeliefs>>(module,
                                                                             "ClosedFormBeliefs")
      .def(py::init<std::shared_ptr<EllipsoidalSet>>());

  py::class_<Policy, Beliefs, std::shared_ptr<Policy>>(module, "Policy")
      .def("select", select)
      .def("select_many", select_many)
      .def("select_top", select_top)
      .def("select_among", select_among)
      .def("select_from", select_from)
      .def("scores", scores)
      .def("has_rule", [](Policy& self) { return locked(self, [&] { return bool(self.rule()); }); })
      .def("reseed", [](Policy& policy, const Random::Seed& seed) {
        locked(policy, [&] { policy.reseed(seed); });
      });

  py::class_<Player, Policy, std::shared_ptr<Player>>(module, "Player")
      .def("beliefs", &Player::beliefs)
      .def("best_arm", best_arm)
      .def("cubic_readings",
           [](Player& self) {
             return locked(self, [&] {
               return self.ask_of_space(
                   [](Offer& offer) { return offer.part(0).known->audit().cubic_readings; });
             });
           })
      .def("select_audited", select_audited);
  module.def("optimistic", [](BeliefsPtr on) {
    return std::make_shared<Player>(std::make_shared<Optimism>(), std::move(on));
  });
}

}  // namespace anyglm::bindings
