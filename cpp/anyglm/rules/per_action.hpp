// One policy for each action. If the members choose by a rule, that rule is applied across the
// actions. Otherwise the action whose member gives the highest score is played.
#pragma once

#include "anyglm/beliefs/action_beliefs.hpp"
#include "anyglm/rules/player.hpp"

namespace anyglm {

class PerAction final : public Player {
 public:
  // The first `first_actions` members were there from the start.
  PerAction(FamilyPtr family, const std::vector<std::shared_ptr<Policy>>& members,
            Index first_actions);
  // The member gets a random stream of its own.
  void add(std::shared_ptr<Policy> member);

  void scores(const RowsView& arms, double* out) override;
  Index select(const RowsView& arms) override { return select_top(arms, 1).front(); }
  std::vector<Index> select_top(const RowsView& arms, Index count) override;
  std::vector<Index> select_among(const RowsView& arms, const Available& available,
                                  Index count) override;

  bool is_random() const override { return is_random_; }
  void reseed(const Random::Seed& seed) override;
  const char* take_warning() override;
  void archive(Archive& archive) override { random_.archive(archive); }

 private:
  PerAction(std::shared_ptr<ActionBeliefs> beliefs, Policy& pattern);
  void admit(std::shared_ptr<Policy> member);
  double member_score(const RowsView& arms, Index action);
  std::vector<Index> best_by_scores(const RowsView& arms, const Available* available, Index count);
  void draw_seed(Policy& member);

  ActionBeliefs& each_;
  std::vector<std::shared_ptr<Policy>> members_;
  bool is_random_;
  Random random_;
  const char* warning_ = nullptr;
};

}  // namespace anyglm
