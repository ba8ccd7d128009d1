#include "anyglm/beliefs/differences.hpp"

#include "anyglm/beliefs/action_beliefs.hpp"
#include "anyglm/beliefs/pair_test.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

// The norm bound of a kernel is its model, and no guess at a size.
bool is_confined(const Offer::Part& part, const VectorView& x) {
  return !part.is_lifted &&
         WiderSpace::is_confined(part.known->set(), part.known->running_fit(), x);
}

}  // namespace

void Differences::compare_with(Offer& offer, Index leader) {
  offer_ = &offer, leader_ = leader;
  if (!offer.is_shared()) {
    variances_.resize(offer.size());
    for (Index k = 0; k < offer.size(); ++k) {
      variances_[k] = variance_of(k, offer.row(k));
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

double Differences::variance_of(Index arm, const VectorView& x) {
  offer_->part(arm).multiply(x, image_);
  poll_interrupt(x.size() * x.size());
  return std::max(0.0, x.dot(image_));
}

double Differences::variance(Index arm) {
  if (!offer_->is_shared()) return variances_[leader_] + variances_[arm];
  return variance_of(arm, row_of(view(directions_), arm));
}

void Differences::add_squared_covariances(Index arm, double weight, double* out) {
  Offer& offer = *offer_;
  if (!offer.is_shared()) {
    for (Index k : {arm, leader_}) {
      offer.part(k).multiply(offer.row(k), image_);
      out[k] += weight * square(offer.sample(k).dot(image_));
    }
    return;
  }
  offer.part(0).multiply(row_of(view(directions_), arm), image_);
  for (Index i = 0; i < offer.size(); ++i) out[i] += weight * square(offer.sample(i).dot(image_));
  poll_interrupt(directions_.size());
}

// w is the most within a standard error of the estimate. At the estimate itself it can be nearly 0,
// as after a few failures in a row, and the arm would never be tried again.
double Differences::yield(Index arm) {
  const Offer::Part& part = offer_->part(arm);
  const ConfidenceSet& set = part.known->set();
  const VectorView x = offer_->sample(arm);
  const double spread = variance_of(arm, x), centre = x.dot(part.fit().mean());
  const Bracket range = set.space().enclose(x);
  const double low = std::clamp(centre - std::sqrt(spread), range.lower, range.upper);
  const double high = std::clamp(centre + std::sqrt(spread), range.lower, range.upper);
  const double z[3] = {low, high, std::min(std::max(0.0, low), high)};
  double mean[3], slope[3], most = 1e-100;
  set.family().evaluate(z, 3, nullptr, mean, slope);
  for (int k = 0; k < 3; ++k) {
    const double weight = slope[k] * (slope[k] / set.family().variance(mean[k], slope[k]));
    if (weight > most) most = weight;
  }
  const double relative = part.known->running_fit().dispersion() / set.family().dispersion();
  return 1 / (relative / most + spread);
}

// If the MLE is on the boundary, the space may be too small, and may have decided the comparison.
// The rows must then decide it in a wider space as well.
bool Differences::rules_out(Index arm, double slack) {
  const Offer::Part &ahead = offer_->part(leader_), &behind = offer_->part(arm);
  if (offer_->is_shared()) {
    if (directions_.row(arm).isZero(0)) return true;  // a copy of the leader is the same arm
    const VectorView excess = row_of(view(directions_), arm);
    return set_rules_out(arm, slack) &&
           (!is_confined(ahead, excess) || ahead.known->wider_space().upper_end(excess) < slack);
  }
  if (!pair_rules_out(arm, slack)) return false;
  const Vector away = -offer_->row(leader_);
  if (!is_confined(behind, offer_->row(arm)) && !is_confined(ahead, view(away))) return true;
  return behind.known->wider_space().upper_end(offer_->row(arm)) +
             ahead.known->wider_space().upper_end(view(away)) <
         slack;
}

// The subtraction rounded each entry by half an epsilon. Without a bound, that is as good as any
// rounding of the arms themselves.
bool Differences::set_rules_out(Index arm, double slack) {
  const Space& space = offer_->part(0).known->set().space();
  const double radius = space.is_bounded() ? space.radius() : 0;
  return excess_.is_below(arm, slack - kEpsilon * directions_.row(arm).lpNorm<1>() * radius);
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
