// The sieve, its running fit, the search for the best arm, and a policy for each action.
#include "anyglm/rules/per_action.hpp"
#include "anyglm/rules/search.hpp"
#include "anyglm/rules/sieved.hpp"
#include "bindings/arms.hpp"
#include "bindings/features.hpp"

namespace anyglm::bindings {
namespace {

struct SearchPlayer final : Player {
  SearchPlayer(const std::shared_ptr<Search>& rule, BeliefsPtr on)
      : Player(rule, std::move(on)), search(*rule) {}
  Search& search;
};

std::optional<Index> winner(SearchPlayer& player, const Array& array, double slack) {
  std::optional<Index> found;
  with_arms(player, array, [&](const RowsView& arms) {
    found =
        player.ask(arms, nullptr, [&](Offer& offer) { return player.search.winner(offer, slack); });
  });
  return found;
}

py::tuple plan(SearchPlayer& player, const Array& array) {
  Index leader;
  Vector weights;
  with_arms(player, array, [&](const RowsView& arms) {
    weights.resize(arms.rows());
    leader = player.ask(arms, nullptr,
                        [&](Offer& offer) { return player.search.plan(offer, weights.data()); });
  });
  return py::make_tuple(leader, to_array(weights));
}

}  // namespace

void bind_sieve(py::module_& module) {
  module.def("sieved", [](BeliefsPtr on, double alpha, double optimism) {
    const WithoutGil released;
    return std::make_shared<Player>(std::make_shared<Sieved>(alpha, optimism), std::move(on));
  });

  py::class_<StandaloneFit> fit(module, "RunningFit");
  def_state(fit);
  fit.def(py::init<std::shared_ptr<Family>, std::shared_ptr<Space>>())
      .def("update",
           [](StandaloneFit& self, const Features& x, const Array& r,
              const std::optional<Array>& w) {
             const Batch batch = x.batch(r, w);
             locked(self, [&] { self.update(batch); });
           })
      .def("rows_seen",
           [](StandaloneFit& self) { return locked(self, [&] { return self.rows_seen(); }); })
      .def("theta",
           [](StandaloneFit& self) {
             return to_array(locked(self, [&] { return self.fit().mean(); }));
           })
      .def("covariance", [](StandaloneFit& self) {
        return to_array(locked(self, [&] { return self.fit().covariance(); }));
      });

  module.def("action_share", action_share);
  py::class_<PerAction, Player, std::shared_ptr<PerAction>>(module, "PerAction")
      .def(py::init([](std::shared_ptr<Family> family,
                       const std::vector<std::shared_ptr<Policy>>& members, Index first_actions) {
        const WithoutGil released;
        return std::make_shared<PerAction>(family, members, first_actions);
      }))
      .def("add", [](PerAction& policy, const std::shared_ptr<Policy>& member) {
        locked(policy, [&] { policy.add(member); });
      });

  py::class_<SearchPlayer, Player, std::shared_ptr<SearchPlayer>>(module, "BestArmSearch")
      .def(py::init([](BeliefsPtr on, double slack) {
        const WithoutGil released;
        return std::make_shared<SearchPlayer>(std::make_shared<Search>(slack), std::move(on));
      }))
      .def("winner", winner)
      .def("plan", plan)
      .def("stopped_at", [](SearchPlayer& player) {
        return locked(player, [&] { return player.search.stopped_at(); });
      });
}

}  // namespace anyglm::bindings
