#include "anyglm/rules/sieve.hpp"

#include <algorithm>
#include <numeric>

#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

// After this many preferred arms were dropped, every arm is sieved at once.
constexpr int kSingleRefusals = 8;
// After this many refinements for one verdict, all the ends that stand in its way are refined at
// once: finding them one by one would cost O(K^2).
constexpr int kSingleRefinements = 64;

}  // namespace

void Sieve::offer(Index arms, double alpha) {
  alpha_ = alpha;
  offered_.resize(arms);
  std::iota(offered_.begin(), offered_.end(), 0);
  find_peaks();
}

void Sieve::withdraw(Index arm) {
  offered_.erase(std::find(offered_.begin(), offered_.end(), arm));
  find_peaks();
}

void Sieve::find_peaks() {
  poll_interrupt(4 * Index(offered_.size()));
  high_ = low_ = {{-kInfinity, -kInfinity}, 0};
  const auto count = [](Peak& peak, Index arm, double lower, double upper) {
    peak.value.raise(lower);
    if (upper > peak.value.upper) peak.value.upper = upper, peak.arm = arm;
  };
  for (Index arm : offered_) {
    const Bracket &high = ends_[2 * arm], &negated = ends_[2 * arm + 1];
    count(high_, arm, high.lower, high.upper);
    count(low_, arm, -negated.upper, -negated.lower);
  }
}

// It rises with both arguments and never passes the first, so the highest arm is always kept.
double Sieve::bar(double high, double low) const {
  return std::min(high, alpha_ * high + (1 - alpha_) * low) - ends_.tolerance() / 2;
}

void Sieve::lower_high_peak(double needed, bool all_at_once) {
  ends_.refine(2 * high_.arm, needed - ends_.tolerance());
  if (!all_at_once) return;
  for (Index arm : offered_) {
    const Bracket& high = ends_[2 * arm];
    if (ends_.is_solved(2 * arm) || high.upper <= std::max(needed, high_.value.lower)) continue;
    ends_.refine(2 * arm, needed - ends_.tolerance());
    high_.value.raise(high.lower);
  }
}

void Sieve::lower_low_peak(double needed, bool all_at_once) {
  ends_.refine(2 * low_.arm + 1);
  if (!all_at_once) return;
  for (Index arm : offered_) {
    const Bracket& negated = ends_[2 * arm + 1];
    if (ends_.is_solved(2 * arm + 1) || -negated.lower <= std::max(needed, low_.value.lower))
      continue;
    ends_.refine(2 * arm + 1);
    low_.value.raise(-negated.upper);
  }
}

bool Sieve::keeps(Index arm) {
  const Bracket& own = ends_[2 * arm];
  for (int steps = 0;; ++steps) {
    if (own.lower >= bar(high_.value.upper, low_.value.upper)) return true;
    const double least_bar = bar(high_.value.lower, low_.value.lower);
    if (own.upper < least_bar) return false;

    // Of the three brackets, the one that leaves the most doubt. A peak whose arm is solved is
    // exact.
    const double doubt = own.width(), high_doubt = alpha_ * high_.value.width(),
                 low_doubt = (1 - alpha_) * low_.value.width();
    if (!ends_.is_solved(2 * arm) && doubt >= std::max(high_doubt, low_doubt)) {
      ends_.refine(2 * arm, least_bar - ends_.tolerance());
      high_.value.raise(own.lower);
      if (arm != high_.arm && own.upper <= high_.value.upper) continue;
    } else if (!ends_.is_solved(2 * high_.arm) &&
               (high_doubt >= low_doubt || ends_.is_solved(2 * low_.arm + 1))) {
      lower_high_peak((own.lower - (1 - alpha_) * low_.value.upper) / alpha_,
                      steps >= kSingleRefinements);
    } else if (!ends_.is_solved(2 * low_.arm + 1)) {
      lower_low_peak((own.lower - alpha_ * high_.value.upper) / (1 - alpha_),
                     steps >= kSingleRefinements);
    } else {
      ends_.refine(2 * arm);
    }
    find_peaks();
  }
}

Index Sieve::choose(const Preference& prefer) {
  if (offered_.size() == 1) return offered_.front();
  Index arm = prefer(offered_);
  if (keeps(arm)) return arm;
  candidates_ = offered_;
  for (int refusals = 1;; ++refusals) {
    const auto dropped = [&](Index other) {
      return other == arm || (refusals == kSingleRefusals && !keeps(other));
    };
    candidates_.erase(std::remove_if(candidates_.begin(), candidates_.end(), dropped),
                      candidates_.end());
    if (candidates_.size() <= 1) return candidates_.empty() ? high_.arm : candidates_.front();
    arm = prefer(candidates_);
    if (keeps(arm)) return arm;
  }
}

std::vector<Index> Sieve::choose_several(const Preference& prefer, Index count) {
  std::vector<Index> chosen;
  while (Index(chosen.size()) < count) {
    if (!chosen.empty()) withdraw(chosen.back());
    chosen.push_back(choose(prefer));
  }
  return chosen;
}

}  // namespace anyglm
