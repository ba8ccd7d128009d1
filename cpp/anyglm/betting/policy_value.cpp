#include "anyglm/betting/policy_value.hpp"

#include "anyglm/betting/ledger.hpp"
#include "anyglm/betting/recent_mean.hpp"
#include "anyglm/betting/unit_scale.hpp"
#include "anyglm/betting/wealth.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/random.hpp"

namespace anyglm {
namespace {

constexpr double kPolicyKnee = 0.003;  // large weights call for small stakes
// Cutting a value lowers its mean, so the bound holds, and one huge weight cannot swamp the sums.
constexpr double kLargestWeightedReward = 1e6;

// The bet on the values in this order, each against the recent mean of those before it.
Ledger bet_in_order(const std::vector<double>& values) {
  Ledger ledger;
  double mean = 0.5, seen = 0;
  for (const double y : values) {
    ledger.add_unbounded(std::min(mean, 1.0), y);
    mean += share_of_recent_mean(++seen, 1) * (y - mean);
    poll_interrupt(kStakes);
  }
  return ledger;
}

// At most the average of the conditional means of the values, at half of delta: the positive stakes
// carry half of the prior. Sorted values would foretell one another and cost too little, so each
// stake pays the larger of its costs in the given order and in a shuffled one.
template <class Value>
double least_mean(Index count, double delta, Value value) {
  std::vector<double> values(count);
  for (Index i = 0; i < count; ++i) values[i] = std::min(value(i), kLargestWeightedReward);
  const Ledger ledger = bet_in_order(values);
  Random random;
  for (Index i = count - 1; i > 0; --i) std::swap(values[i], values[random.below(i + 1)]);
  const PerStake given = ledger.cost().at();
  PerStake costs = bet_in_order(values).cost().at();
  for (int k = 0; k < kStakes; ++k) costs[k] = std::max(costs[k], given[k]);
  const Wealth wealth(stake_prior(kPolicyKnee), costs);
  const double gap = wealth.reach(1, ville_threshold(delta)) + ledger.total_error();
  return count ? std::max(0.0, (ledger.total() - gap) / double(count)) : 0;
}

}  // namespace

PolicyValue policy_value(const VectorView& rewards, const VectorView& logged,
                         const VectorView& target, Bracket bounds, double delta) {
  check_delta(delta);
  const UnitScale scale(bounds);
  const Index n = rewards.size();
  const auto gain = [&](Index i) { return scale.to_unit(rewards[i]) * target[i] / logged[i]; };
  const auto miss = [&](Index i) {
    return (1 - scale.to_unit(rewards[i])) * target[i] / logged[i];
  };
  double sum = 0;
  for (Index i = 0; i < n; ++i) sum += gain(i);

  Bracket interval = bounds;
  interval.raise(bounds.lower + scale.range() * least_mean(n, delta, gain) - scale.error());
  interval.cap(bounds.upper - scale.range() * least_mean(n, delta, miss) + scale.error());
  const double estimate = bounds.lower + scale.range() * sum / double(n);
  return {std::min(std::max(estimate, interval.lower), interval.upper), interval};
}

}  // namespace anyglm
