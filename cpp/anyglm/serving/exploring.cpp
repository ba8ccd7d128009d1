#include "anyglm/serving/exploring.hpp"

#include <map>

namespace anyglm {

Exploring::Exploring(std::shared_ptr<Policy> policy, double epsilon)
    : policy_(std::move(policy)), epsilon_(epsilon) {
  if (!(epsilon >= 0 && epsilon <= 1)) fail("epsilon must lie between 0 and 1, got ", epsilon);
  if (&policy_->chooser() != policy_.get()) {
    fail<Unsupported>("the policy is already Exploring: give that one a larger epsilon");
  }
}

Index Exploring::select(const RowsView& arms) {
  Index choice = policy_->select(arms);
  draw(&choice, 1, arms.rows(), nullptr);
  return choice;
}

std::vector<Index> Exploring::select_top(const RowsView& arms, Index count) {
  std::vector<Index> chosen = policy_->select_top(arms, count);
  draw(chosen.data(), count, arms.rows(), nullptr);
  return chosen;
}

std::vector<Index> Exploring::select_among(const RowsView& arms, const Available& available,
                                           Index count) {
  std::vector<Index> chosen = policy_->select_among(arms, available, count);
  draw(chosen.data(), count, arms.rows(), &available);
  return chosen;
}

void Exploring::explore(std::vector<Index>& chosen, Index arms, const Available* available,
                        double* chances) {
  const std::vector<Index> policys = chosen;
  draw(chosen.data(), Index(chosen.size()), arms, available);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    chances[i] = probability(chosen[i] == policys[i], available ? Index(available->size()) : arms);
  }
}

void Exploring::draw(Index* chosen, Index count, Index arms, const Available* available) {
  Random random = random_;  // a failed allocation uses up no draw
  if (random.uniform() < epsilon_) {
    // The first steps of a Fisher-Yates shuffle, which keeps only the places that it has changed.
    std::map<Index, Index> moved;
    const auto at = [&](Index place) -> Index& {
      return moved.emplace(place, place).first->second;
    };
    const Index places = available ? Index(available->size()) : arms;
    for (Index i = 0; i < count; ++i) {
      std::swap(at(i), at(i + random.below(places - i)));
      chosen[i] = available ? (*available)[at(i)] : at(i);
    }
  }
  random_ = random;
}

}  // namespace anyglm
