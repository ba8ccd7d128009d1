#include "anyglm/policies/per_action_search.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/policies/pair_test.hpp"

namespace anyglm {

PerActionSearch::PerActionSearch(std::shared_ptr<PerAction> policy, double slack,
                                 std::optional<double> delta, Index first_actions)
    : BestArmSearch(slack),
      policy_(std::move(policy)),
      delta_(delta),
      first_actions_(first_actions) {
  if (!policy_->has_sets()) fail("BestArmSearch needs a confidence set for each action");
}

PerActionSearch::Locks PerActionSearch::hold(const RowsView& arms) {
  policy_->check_contexts(arms);
  while (Index(information_.size()) < actions()) {
    information_.emplace_back(policy_->set(Index(information_.size())));
  }
  return policy_->hold();
}

Index PerActionSearch::rows_seen() {
  Index rows = 0;
  for (Index k = 0; k < actions(); ++k) rows += policy_->set(k).rows_seen();
  return rows;
}

bool PerActionSearch::is_refuted() {
  for (Index k = 0; k < actions(); ++k) {
    if (policy_->set(k).is_empty()) return true;
  }
  return false;
}

void PerActionSearch::compare_with(const RowsView& arms, Index leader) {
  leader_ = leader;
  negated_leader_ = -row_of(arms, leader);
  variances_.resize(actions());
  for (Index k = 0; k < actions(); ++k) variances_[k] = information_[k].variance(row_of(arms, k));
}

bool PerActionSearch::rules_out(const RowsView& arms, Index arm, double slack) {
  ConfidenceSet &ahead = policy_->set(leader_), &behind = policy_->set(arm);
  if (!delta_) {
    const double excess = behind.maximize(row_of(arms, arm)).value.upper +
                          ahead.maximize(view(negated_leader_)).value.upper;
    return std::nextafter(excess, kInfinity) < slack;
  }
  const double budget = behind.delta() * double(arm < first_actions_ ? first_actions_ : 1);
  return pair_stays_below({dynamic_cast<SublevelSet&>(behind), row_of(arms, arm)},
                          {dynamic_cast<SublevelSet&>(ahead), view(negated_leader_)},
                          budget * (ahead.delta() / (*delta_ - behind.delta())), slack,
                          variances_[arm] / variance(arms, arm));
}

void PerActionSearch::add_gains(const RowsView& arms, const Challengers& challengers, double* out) {
  const auto fall = [&](Index k) {
    return square(variances_[k]) * information_[k].yield(row_of(arms, k));
  };
  const double of_leader = fall(leader_);
  for (const Challenger& c : challengers) {
    out[c.arm] += c.weight * fall(c.arm);
    out[leader_] += c.weight * of_leader;
  }
}

}  // namespace anyglm
