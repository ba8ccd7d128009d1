#include "anyglm/rules/per_action.hpp"

namespace anyglm {

PerAction::PerAction(std::shared_ptr<ActionBeliefs> beliefs, Policy& pattern)
    : Player(pattern.rule() ? pattern.rule()->fresh() : nullptr, beliefs),
      each_(*beliefs),
      is_random_(pattern.is_random()) {}

PerAction::PerAction(FamilyPtr family, const std::vector<std::shared_ptr<Policy>>& members,
                     Index first_actions)
    : PerAction(std::make_shared<ActionBeliefs>(std::move(family), *members.at(0), first_actions),
                *members.at(0)) {
  for (const auto& member : members) admit(member);
}

void PerAction::admit(std::shared_ptr<Policy> member) {
  members_.resize(actions());  // in case `each_` once failed to grow
  members_.push_back(member);
  each_.add(std::move(member));
}

void PerAction::add(std::shared_ptr<Policy> member) {
  admit(member);
  draw_seed(*member);
}

void PerAction::draw_seed(Policy& member) {
  const std::lock_guard<ObjectLock> held(member.lock());
  member.reseed({random_.bits(), random_.bits(), random_.bits(), random_.bits()});
}

void PerAction::reseed(const Random::Seed& seed) {
  random_ = Random(seed);
  for (Index k = 0; k < actions(); ++k) draw_seed(*members_[k]);
}

double PerAction::member_score(const RowsView& arms, Index action) {
  Policy& member = *members_[action];
  const std::lock_guard<ObjectLock> held(member.lock());
  double score;
  member.scores(some_rows(arms, action, 1), &score);
  if (!warning_) warning_ = member.take_warning();
  return score;
}

void PerAction::scores(const RowsView& arms, double* out) {
  if (rule()) return Player::scores(arms, out);
  each_.check_contexts(arms);
  for (Index k = 0; k < arms.rows(); ++k) out[k] = member_score(arms, k);
}

// A randomised member's scores show its next draw, so a choice moves every member to a new stream.
std::vector<Index> PerAction::best_by_scores(const RowsView& arms, const Available* available,
                                             Index count) {
  each_.check_contexts(arms);
  std::vector<double> scores(available ? available->size() : arms.rows());
  for (std::size_t i = 0; i < scores.size(); ++i) {
    scores[i] = member_score(arms, available ? (*available)[i] : Index(i));
  }
  std::vector<Index> chosen = best_scores(scores, count, tolerance());
  for (Index k = 0; k < actions(); ++k) draw_seed(*members_[k]);
  return chosen;
}

std::vector<Index> PerAction::select_top(const RowsView& arms, Index count) {
  return rule() ? Player::select_top(arms, count) : best_by_scores(arms, nullptr, count);
}

std::vector<Index> PerAction::select_among(const RowsView& arms, const Available& available,
                                           Index count) {
  if (rule()) return Player::select_among(arms, available, count);
  return as_arms(best_by_scores(arms, &available, count), available);
}

const char* PerAction::take_warning() {
  return rule() ? Player::take_warning() : std::exchange(warning_, nullptr);
}

}  // namespace anyglm
