#include "anyglm/rules/search.hpp"

#include <algorithm>

#include "anyglm/common/errors.hpp"
#include "anyglm/policies/policy.hpp"

namespace anyglm {
namespace {

// Gains this close, relatively, are tied: rounding must not choose between equal arms.
constexpr double kEqualGain = 1e-9;
// Of the closest challenger's weight. Arms below it are left out of the plan.
constexpr double kNegligibleWeight = 1e-4;

// One round in eight, spread by the golden ratio so that no size of batch meets all or none.
bool is_for_the_least_known(Index rows) {
  return (std::uint64_t(rows + 1) * 0x9E3779B97F4A7C15u) >> 61 == 0;
}

void check_slack(double slack) {
  if (!(slack >= 0 && slack <= kMaxMagnitude)) {
    fail("slack must lie between 0 and ", kMaxMagnitude, ", got ", slack);
  }
}

Index rows_seen(Offer& arms) {
  Index rows = 0;
  for (const Offer::Part& part : arms.parts()) rows += part.known->set().rows_seen();
  return rows;
}

bool is_refuted(Offer& arms) {
  return std::any_of(arms.parts().begin(), arms.parts().end(), [](const Offer::Part& part) {
    SetBeliefs& known = *part.known;
    if (known.set().rows_seen() == 0) return false;
    return known.set().is_empty() ||
           (!part.is_lifted && known.wider_space().refutes(known.running_fit()));
  });
}

}  // namespace

Search::Search(double slack) : slack_(slack) { check_slack(slack); }

// Returns the leader, and lists the challengers from the closest that is not ruled out.
Index Search::rank(Offer& arms, double slack) {
  estimates_.resize(arms.size());
  for (Index i = 0; i < arms.size(); ++i) {
    estimates_[i] = arms.sample(i).dot(arms.part(i).fit().mean());
  }
  const Index leader = std::max_element(estimates_.begin(), estimates_.end()) - estimates_.begin();
  differences_.compare_with(arms, leader);
  challengers_.clear();
  for (Index i = 0; i < arms.size(); ++i) {
    if (i == leader) continue;
    const double v = differences_.variance(i);
    const double errors = (estimates_[leader] - estimates_[i] + slack) / std::sqrt(v);
    challengers_.push_back({i, v, errors >= 0 ? errors : kInfinity, 0});
  }
  std::stable_sort(challengers_.begin(), challengers_.end(),
                   [](const Challenger& a, const Challenger& b) { return a.errors < b.errors; });
  drop_leading_losers(slack);
  return leader;
}

void Search::drop_leading_losers(double slack) {
  const auto lost = [&](const Challenger& c) { return differences_.rules_out(c.arm, slack); };
  challengers_.erase(challengers_.begin(),
                     std::find_if_not(challengers_.begin(), challengers_.end(), lost));
}

std::optional<Index> Search::winner(Offer& arms, double slack) {
  check_slack(slack);
  if (is_refuted(arms)) throw EmptySetError();
  const Index leader = rank(arms, slack);
  return challengers_.empty() ? std::optional(leader) : std::nullopt;
}

// Two tied arms would take every sample for ever, and a larger slack could then rule out no third.
// So some rounds go to the least known arm that is still in the running.
void Search::weigh(Offer& arms) {
  if (is_for_the_least_known(rows_seen(arms))) {
    const Challenger closest = challengers_.front();
    std::stable_sort(
        challengers_.begin(), challengers_.end(),
        [](const Challenger& a, const Challenger& b) { return a.variance > b.variance; });
    drop_leading_losers(slack_);
    challengers_.resize(1, closest);
  }
  const double least = challengers_.front().errors;
  std::size_t count = 0;
  for (Challenger& c : challengers_) {
    const double share = count ? std::exp((least - c.errors) * (least + c.errors) / 2) : 1;
    if (!(share >= kNegligibleWeight)) break;
    c.weight = share * (1 + c.errors) / c.variance;
    ++count;
  }
  challengers_.resize(count);
}

Index Search::plan(Offer& arms, double* weights) {
  std::fill_n(weights, arms.size(), 0.0);
  if (is_refuted(arms)) return 0;
  const Index leader = rank(arms, slack_);
  if (!challengers_.empty()) weigh(arms);
  for (const Challenger& c : challengers_) weights[c.arm] = c.weight < kInfinity ? c.weight : 0;
  return leader;
}

// How far a row at each arm would lower the sum of c v. Of many challengers in one parameter the
// closest 4 d serve, so that a round costs O(K d^2).
void Search::add_gains(Offer& arms, double* out) {
  if (arms.is_shared()) {
    challengers_.resize(std::min<Index>(challengers_.size(), 4 * arms.row(0).size()));
  }
  for (const Challenger& c : challengers_)
    differences_.add_squared_covariances(c.arm, c.weight, out);
  for (Index i = 0; i < arms.size(); ++i) {
    if (out[i] > 0) out[i] *= differences_.yield(i);
  }
}

// If the set is empty, or no row is expected to help, the arms take turns.
std::optional<Index> Search::score(Offer& arms, double* out) {
  const Index count = arms.size();
  std::fill_n(out, count, 0.0);
  if (!is_refuted(arms)) {
    const Index leader = rank(arms, slack_);
    if (challengers_.empty()) {
      out[leader] = 1;
      return leader;
    }
    weigh(arms);
    add_gains(arms, out);
    for (Index i = 0; i < count; ++i) out[i] = out[i] > 0 && out[i] < kInfinity ? out[i] : 0;
  }
  if (*std::max_element(out, out + count) == 0) out[rows_seen(arms) % count] = 1;
  return std::nullopt;
}

std::vector<Index> Search::select_top(Offer& arms, Index count) {
  if (count == 1) return {select(arms)};
  gains_.resize(arms.size());
  score(arms, gains_.data());
  return best_scores(gains_, count, 0);
}

Index Search::select(Offer& arms) {
  gains_.resize(arms.size());
  if (score(arms, gains_.data()) && arms.is_whole() && !stopped_at_) {
    stopped_at_ = rows_seen(arms);
  }
  const double enough = *std::max_element(gains_.begin(), gains_.end()) * (1 - kEqualGain);
  const auto suffices = [&](double gain) { return gain >= enough; };
  return std::find_if(gains_.begin(), gains_.end(), suffices) - gains_.begin();
}

void Search::archive(Archive& archive) {
  bool stopped = stopped_at_.has_value();
  Index rows = stopped_at_.value_or(0);
  archive.field("stopped", stopped);
  archive.field("stopped_at", rows);
  if (stopped) stopped_at_ = rows;
}

}  // namespace anyglm
