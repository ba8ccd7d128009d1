#include "anyglm/rules/player.hpp"

namespace anyglm {

void ByRule::scores(const RowsView& arms, double* out) {
  ask(arms, nullptr, [&](Offer& offer) { rule()->scores(offer, out); });
}

Index ByRule::select(const RowsView& arms) {
  return ask(arms, nullptr, [&](Offer& offer) { return rule()->select(offer); });
}

std::vector<Index> ByRule::select_top(const RowsView& arms, Index count) {
  return ask(arms, nullptr, [&](Offer& offer) { return rule()->select_top(offer, count); });
}

std::vector<Index> ByRule::select_among(const RowsView& arms, const Available& available,
                                        Index count) {
  return as_arms(
      ask(arms, &available, [&](Offer& offer) { return rule()->select_top(offer, count); }),
      available);
}

Vector ByRule::select_from(const Space& arms) {
  return ask_of_space([&](Offer& offer) { return rule()->select_from(offer, arms); });
}

}  // namespace anyglm
