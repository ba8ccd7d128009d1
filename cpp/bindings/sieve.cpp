// The sieve, the search for the best arm, and a policy for each action.
#include "anyglm/rules/per_action.hpp"
#include "anyglm/rules/search.hpp"
#include "anyglm/rules/sieved.hpp"
#include "bindings/arms.hpp"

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
    return std::make_shared<Player>(std::make_shared<Sieved>(alpha, optimism), std::move(on));
  });

  module.def("action_share", action_share);
  py::class_<PerAction, Player, std::shared_ptr<PerAction>>(module, "PerAction")
      .def(py::init<std::shared_ptr<Family>, std::vector<std::shared_ptr<Policy>>, Index>())
      .def("add", [](PerAction& policy, const std::shared_ptr<Policy>& member) {
        locked(policy, [&] { policy.add(member); });
      });

  py::class_<SearchPlayer, Player, std::shared_ptr<SearchPlayer>>(module, "BestArmSearch")
      .def(py::init([](BeliefsPtr on, double slack) {
        return std::make_shared<SearchPlayer>(std::make_shared<Search>(slack), std::move(on));
      }))
      .def("winner", winner)
      .def("plan", plan)
      .def("stopped_at", [](SearchPlayer& player) {
        return locked(player, [&] { return player.search.stopped_at(); });
      });
}

}  // namespace anyglm::bindings
