#include "anyglm/ranking/vote_noise.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "anyglm/betting/ledger.hpp"
#include "anyglm/betting/wealth.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"
#include "anyglm/ranking/network.hpp"
#include "anyglm/ranking/tuning.hpp"
#include "anyglm/ranking/vote_book.hpp"

namespace anyglm {
namespace {

// The ellipsoids' ridges are 4^0, 4^1, ..., which reach past the variance of kMaxVotes votes.
constexpr int kRidges = 20;

// E exp(u (r - mu) - u^2 c(r) / 2) <= 1 for every u, where c is 1/4, or 1/16 for a tie.
double variance_bound(const VoteTally& tally) {
  return (tally.wins + tally.losses) / 4 + tally.ties / 16;
}

// The votes that one coordinate's bet sees. By Holder's inequality, n votes that may depend on each
// other cost at most n times what independent ones would.
struct BetRecord {
  VoteTally unclustered;
  double clusters_variance = 0;
};

std::vector<BetRecord> bet_records(const Votes& votes) {
  std::vector<BetRecord> records(votes.dim());
  for (const Meeting& meeting : votes.meetings) {
    for (const auto [at, sign] : meeting.entries(votes.items)) {
      if (sign != 0) records[at].unclustered += meeting.unclustered.seen_by(sign);
    }
  }
  for (const auto& cluster : votes.clusters) {
    poll_interrupt(200 * std::int64_t(cluster.size()));
    std::map<Index, VoteTally> shares;
    for (const auto& [meeting, tally] : cluster) {
      for (const auto [at, sign] : votes.meetings[meeting].entries(votes.items)) {
        if (sign != 0) shares[at] += tally;
      }
    }
    for (const auto& [at, tally] : shares)
      records[at].clusters_variance += tally.count() * variance_bound(tally);
  }
  return records;
}

// The guess is constant, so the costs depend on the totals alone. Ties at a guess of 1/2 cost
// nothing, and neither do wins at a guess of 1.
PerStake costs_of(const BetRecord& record, double guess) {
  const VoteTally& tally = record.unclustered;
  Ledger ledger;
  ledger.add_bounded(1, guess, tally.wins, tally.wins + tally.losses);
  // Only the deviations matter, and each tie's is 1/2 - guess.
  ledger.add_bounded(0.5 - guess, 0, tally.ties, tally.ties);
  ledger.add_normal(1, 0, record.clusters_variance * (1 + margin::kSecondOrder));
  return ledger.cost().at();
}

}  // namespace

// The most that sum |v_j| (reach_j + slope_j log p_j) can be, over parts p that add up to 1. The
// best p_j is proportional to |v_j| slope_j.
class VoteNoise::WeightedSum {
 public:
  void add(const std::array<Tangent, 2>& tangents, double weight) {
    const Tangent& tangent = tangents[weight < 0];
    const double part = std::abs(weight) * tangent.slope;
    reach_ += std::abs(weight) * tangent.reach;
    if (part > 0) parts_ += part, logs_ += part * std::log(part);
  }

  double bound() const {
    const double saved = parts_ > 0 ? parts_ * std::log(parts_) - logs_ : 0;
    return reach_ * (1 + margin::kSolvedDigits) + parts_ * margin::kSecondOrder - saved;
  }

 private:
  double reach_ = 0, parts_ = 0, logs_ = 0;
};

VoteNoise::VoteNoise(const Votes& votes, double delta) {
  place_bets(votes, delta * (1 - tuning::kEllipsoidShare));
  fit_ellipsoids(votes, delta * tuning::kEllipsoidShare);
}

void VoteNoise::place_bets(const Votes& votes, double delta) {
  static const PerStake prior = stake_prior(tuning::kVoteKnee);
  // The j-th coordinate to join has the share 1 / max(j, kEarlyItems), over the total of all such
  // shares. Each is given that of the last, so their order does not matter.
  const double total = 1 + std::log(double(kMaxRankedItems + 1) / tuning::kEarlyItems);
  const double coordinates = double(std::max<Index>(votes.dim(), tuning::kEarlyItems));
  const double threshold = ville_threshold(delta / (coordinates * total));
  for (const BetRecord& record : bet_records(votes)) {
    poll_interrupt(100'000);
    std::array<Tangent, 2> best{{{kInfinity, 0}, {kInfinity, 0}}};
    const VoteTally& tally = record.unclustered;
    for (const double guess : {0.5, tally.wins > tally.losses ? 1.0 : 0.0}) {
      const double share = guess == 0.5 ? 1 - 2 * tuning::kLopsidedShare : tuning::kLopsidedShare;
      const double level = threshold - std::log(share);
      const PerStake costs = costs_of(record, guess);
      for (const int side : {0, 1}) {
        // The gap of a bet is -Z_j. The tangent touches where the part p is 1/e.
        const double sign = side ? 1 : -1, distance = Wealth(prior, costs).reach(sign, level - 1);
        const PerStake exponents = wealth_exponents(prior, costs, sign * distance, 0);
        const double value = log_sum_exp_floor(exponents);
        double stake = 0;
        for (int k = 0; k < kStakes; ++k)
          stake += sign * stakes()[k] * std::exp(exponents[k] - value);
        const double reach = distance + (level - value) / stake;
        if (stake > 0 && reach < best[side].reach) best[side] = {reach, 1 / stake};
      }
    }
    // A coordinate without a vote has no noise.
    if (tally.count() == 0 && record.clusters_variance == 0) best = {};
    tangents_.push_back(best);
  }
}

void VoteNoise::fit_ellipsoids(const Votes& votes, double delta) {
  Vector weights(votes.meetings.size());
  for (Index e = 0; e < weights.size(); ++e)
    weights[e] = variance_bound(votes.meetings[e].unclustered);
  for (const auto& cluster : votes.clusters) {
    double size = 0;
    for (const Votes::Part& part : cluster) size += part.tally.count();
    for (const auto& [meeting, tally] : cluster) weights[meeting] += size * variance_bound(tally);
  }
  variance_ = laplacian(votes, weights * (1 + margin::kSecondOrder));

  // All the ridges hold at once. Those near a typical item's variance are worth the work.
  Vector diagonal = variance_.diagonal();
  const Index dim = votes.dim();
  std::nth_element(diagonal.begin(), diagonal.begin() + dim / 2, diagonal.end());
  const int middle = std::min(int(std::log2(1 + diagonal[dim / 2]) / 2), kRidges - 1);
  // The factors are those of a matrix within this distance of the true one.
  const double blur = 4 * margin::dot(dim) * variance_.trace();
  for (int power = std::max(middle - 2, 0); power <= std::min(middle + 2, kRidges - 1); ++power) {
    const double ridge = std::exp2(2 * power);
    const double log_determinant =
        FactoredSum(variance_, Vector::Constant(dim, ridge + blur)).log_determinant();
    const double squared_radius =
        log_determinant - double(dim) * std::log(ridge) + 2 * ville_threshold(delta / kRidges);
    ellipsoids_.push_back({ridge, squared_radius * (1 + margin::kSecondOrder)});
  }
}

double VoteNoise::by_bets(const Vector& v) const {
  // The items' entries of Z add up to 0, so any number may be taken from those of v. The best is
  // about their weighted median.
  const Index items = v.size() - 1;
  std::vector<std::pair<double, double>> entries(items);
  double half = 0;
  for (Index j = 0; j < items; ++j) {
    entries[j] = {v[j], tangents_[j][0].reach + tangents_[j][1].reach};
    half += entries[j].second / 2;
  }
  std::sort(entries.begin(), entries.end());
  auto median = entries.begin();
  while (median + 1 != entries.end() && (half -= median->second) > 0) ++median;

  WeightedSum sum;
  for (Index j = 0; j < items; ++j) sum.add(tangents_[j], v[j] - median->first);
  sum.add(tangents_[items], v[items]);
  return sum.bound();
}

double VoteNoise::by_bets(Index i, double a, Index k, double b) const {
  WeightedSum sum;
  sum.add(tangents_[i], a);
  sum.add(tangents_[k], b);
  return sum.bound();
}

double VoteNoise::by_ellipsoids(double variance, double squared_norm) const {
  double least = kInfinity;
  for (const auto [ridge, squared_radius] : ellipsoids_)
    least = std::min(least, squared_radius * (variance + ridge * squared_norm));
  return std::sqrt(least);
}

}  // namespace anyglm
