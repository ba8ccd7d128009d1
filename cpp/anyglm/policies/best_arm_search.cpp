#include "anyglm/policies/best_arm_search.hpp"

#include <algorithm>

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"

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

}  // namespace

BestArmSearch::BestArmSearch(double slack) : slack_(slack) { check_slack(slack); }

// Returns the leader, and lists the challengers from the closest that is not ruled out.
Index BestArmSearch::rank(const RowsView& arms, double slack) {
  estimates_.resize(arms.rows());
  for (Index i = 0; i < arms.rows(); ++i) estimates_[i] = estimate(arms, i);
  const Index leader = std::max_element(estimates_.begin(), estimates_.end()) - estimates_.begin();
  compare_with(arms, leader);
  challengers_.clear();
  for (Index i = 0; i < arms.rows(); ++i) {
    if (i == leader) continue;
    const double v = variance(arms, i);
    const double errors = (estimates_[leader] - estimates_[i] + slack) / std::sqrt(v);
    challengers_.push_back({i, v, errors >= 0 ? errors : kInfinity, 0});
  }
  std::stable_sort(challengers_.begin(), challengers_.end(),
                   [](const Challenger& a, const Challenger& b) { return a.errors < b.errors; });
  drop_leading_losers(arms, slack);
  return leader;
}

void BestArmSearch::drop_leading_losers(const RowsView& arms, double slack) {
  const auto lost = [&](const Challenger& c) { return rules_out(arms, c.arm, slack); };
  challengers_.erase(challengers_.begin(),
                     std::find_if_not(challengers_.begin(), challengers_.end(), lost));
}

std::optional<Index> BestArmSearch::winner(const RowsView& arms, double slack) {
  check_slack(slack);
  const Locks held = hold(arms);
  if (is_refuted()) throw EmptySetError();
  const Index leader = rank(arms, slack);
  return challengers_.empty() ? std::optional(leader) : std::nullopt;
}

// Two tied arms would take every sample for ever, and a larger slack could then rule out no third.
// So some rounds go to the least known arm that is still in the running.
void BestArmSearch::weigh(const RowsView& arms) {
  if (is_for_the_least_known(rows_seen())) {
    const Challenger closest = challengers_.front();
    std::stable_sort(
        challengers_.begin(), challengers_.end(),
        [](const Challenger& a, const Challenger& b) { return a.variance > b.variance; });
    drop_leading_losers(arms, slack_);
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

Index BestArmSearch::plan(const RowsView& arms, double* weights) {
  const Locks held = hold(arms);
  std::fill_n(weights, arms.rows(), 0.0);
  if (is_refuted()) return 0;
  const Index leader = rank(arms, slack_);
  if (!challengers_.empty()) weigh(arms);
  for (const Challenger& c : challengers_) weights[c.arm] = c.weight < kInfinity ? c.weight : 0;
  return leader;
}

// If the set is empty, or no row is expected to help, the arms take turns.
std::optional<Index> BestArmSearch::score(const RowsView& arms, double* out) {
  const Index count = arms.rows();
  std::fill_n(out, count, 0.0);
  if (!is_refuted()) {
    const Index leader = rank(arms, slack_);
    if (challengers_.empty()) {
      out[leader] = 1;
      return leader;
    }
    weigh(arms);
    add_gains(arms, challengers_, out);
    for (Index i = 0; i < count; ++i) out[i] = out[i] > 0 && out[i] < kInfinity ? out[i] : 0;
  }
  if (*std::max_element(out, out + count) == 0) out[rows_seen() % count] = 1;
  return std::nullopt;
}

void BestArmSearch::scores(const RowsView& arms, double* out) {
  const Locks held = hold(arms);
  score(arms, out);
}

Index BestArmSearch::select(const RowsView& arms) {
  const Locks held = hold(arms);
  gains_.resize(arms.rows());
  if (score(arms, gains_.data()) && !stopped_at_) stopped_at_ = rows_seen();
  const double enough = *std::max_element(gains_.begin(), gains_.end()) * (1 - kEqualGain);
  const auto suffices = [&](double gain) { return gain >= enough; };
  return std::find_if(gains_.begin(), gains_.end(), suffices) - gains_.begin();
}

void BestArmSearch::archive(Archive& archive) {
  bool stopped = stopped_at_.has_value();
  Index rows = stopped_at_.value_or(0);
  archive.field("stopped", stopped);
  archive.field("stopped_at", rows);
  if (stopped) stopped_at_ = rows;
}

void SharedSearch::compare_with(const RowsView& arms, Index leader) {
  excess_.reset(set_->tolerance(), [this](Index i) {
    return set_->maximize(row_of(view(differences_), i)).value.upper;
  });
  subtract(arms, leader, differences_);
  excess_.add(set_->scores(view(differences_)), arms.rows());
}

// A copy of the leader is the same arm. The subtraction rounded each entry by half an epsilon.
bool SharedSearch::rules_out(const RowsView&, Index arm, double slack) {
  const double size = differences_.row(arm).lpNorm<1>();
  return size == 0 || excess_.is_below(arm, slack - kEpsilon * size * set_->space().radius());
}

void SharedSearch::add_gains(const RowsView& arms, const Challengers& challengers, double* out) {
  // Of many challengers the closest 4 d serve, so that a round costs O(K d^2).
  const Index count = std::min<Index>(Index(challengers.size()), 4 * set_->dim());
  for (Index j = 0; j < count; ++j) {
    const Vector& image = information_.solve(row_of(view(differences_), challengers[j].arm));
    for (Index i = 0; i < arms.rows(); ++i) {
      out[i] += challengers[j].weight * square(row_of(arms, i).dot(image));
    }
    poll_interrupt(arms.size());
  }
  for (Index i = 0; i < arms.rows(); ++i) out[i] *= information_.yield(row_of(arms, i));
}

}  // namespace anyglm
