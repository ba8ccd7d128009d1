#include "anyglm/beliefs/differences.hpp"

#include "anyglm/beliefs/action_beliefs.hpp"
#include "anyglm/beliefs/pair_test.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {

void Differences::compare_with(Offer& offer, Index leader) {
  offer_ = &offer, leader_ = leader;
  for (Offer::Part& part : offer.parts()) part.known->information().count(part.pending);
  if (!offer.is_shared()) {
    variances_.resize(offer.size());
    for (Index k = 0; k < offer.size(); ++k) {
      variances_[k] = offer.part(k).known->information().variance(offer.row(k));
    }
    return;
  }
  const Offer::Part& part = offer.part(0);
  part.known->subtract(part.inputs, part.rows, leader, directions_);
  ConfidenceSet& set = part.known->set();
  excess_.reset(set.tolerance(), [this, &set](Index i) {
    return set.maximize(row_of(view(directions_), i)).value.upper;
  });
  excess_.add(set.scores(view(directions_)), offer.size());
}

double Differences::variance(Index arm) {
  if (!offer_->is_shared()) return variances_[leader_] + variances_[arm];
  return offer_->part(0).known->information().variance(row_of(view(directions_), arm));
}

void Differences::add_squared_covariances(Index arm, double weight, double* out) {
  Offer& offer = *offer_;
  if (!offer.is_shared()) {
    for (Index k : {arm, leader_}) {
      const Vector& image = offer.part(k).known->information().solve(offer.row(k));
      out[k] += weight * square(offer.sample(k).dot(image));
    }
    return;
  }
  const Vector& image = offer.part(0).known->information().solve(row_of(view(directions_), arm));
  for (Index i = 0; i < offer.size(); ++i) out[i] += weight * square(offer.sample(i).dot(image));
  poll_interrupt(directions_.size());
}

// A copy of the leader is the same arm. The subtraction rounded each entry by half an epsilon.
bool Differences::rules_out(Index arm, double slack) {
  if (!offer_->is_shared()) return pair_rules_out(arm, slack);
  const double size = directions_.row(arm).lpNorm<1>();
  const double radius = offer_->part(0).known->set().space().radius();
  return size == 0 || excess_.is_below(arm, slack - kEpsilon * size * radius);
}

// A wrong winner must have beaten the true best, b, which is the best of the first actions or one
// that was added. The tests against the former share the first actions' deltas, and those against
// an added b share b's own. Each leader gets a part of that in proportion to its own delta.
bool Differences::pair_rules_out(Index arm, double slack) {
  const Offer::Part &ahead = offer_->part(leader_), &behind = offer_->part(arm);
  const Vector negated_leader = -offer_->row(leader_);
  const PairSide first = {behind.known->set(), offer_->row(arm)};
  const PairSide second = {ahead.known->set(), view(negated_leader)};
  const Index actions = offer_->first_actions;
  const double budget = first.set.delta() * double(behind.action < actions ? actions : 1);
  const double part =
      action_share(ahead.action, actions) / (1 - action_share(behind.action, actions));
  return pair_stays_below(first, second, budget * part, slack, variances_[arm] / variance(arm));
}

}  // namespace anyglm
