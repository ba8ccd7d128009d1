#include "anyglm/rules/guard.hpp"

#include <algorithm>
#include <numeric>

#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

// After this many refinements for one verdict, all the ends that stand in its way are refined at
// once: finding them one by one would cost O(K^2).
constexpr int kSingleRefinements = 64;

}  // namespace

void Guard::start(Offer& arms) {
  arms_ = &arms;
  const ConfidenceSet& set = arms.part(0).known->set();
  family_ = &set.family(), is_bounded_ = set.space().is_bounded();
  offered_.resize(arms.size());
  std::iota(offered_.begin(), offered_.end(), 0);
  points_.clear();
  has_ends_ = false;
}

void Guard::withdraw(Index arm) {
  offered_.erase(std::find(offered_.begin(), offered_.end(), arm));
  poll_interrupt(40 * Index(offered_.size()));
  if (has_ends_) find_peaks();
}

// Once the table reads the sets' brackets, nothing else may ask for them.
bool Guard::keeps(Index arm) { return (!has_ends_ && points_keep(arm)) || brackets_keep(arm); }

ScoreTable& Guard::ends() {
  if (!has_ends_) {
    arms_->tabulate_both_ends(ends_);
    has_ends_ = true;
    find_peaks();
  }
  return ends_;
}

double Guard::upper_end(Index arm) { return arms_->upper_end(arm, arms_->row(arm)); }

Index Guard::highest() {
  entries_.clear();
  for (Index arm : offered_) entries_.push_back(2 * arm);
  const Index arm = ends().best_of(entries_) / 2;
  find_peaks();
  return arm;
}

void Guard::find_peaks() {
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

double Guard::mean_at(double end) const {
  if (family_->is_quadratic() && std::abs(end) >= kBeyondScores) return end * kInfinity;
  return family_->mean(std::clamp(end, -kBeyondScores, kBeyondScores));
}

double Guard::width_of(const Bracket& ends) const {
  const double width = is_bounded_ ? ends.width() : mean_at(ends.upper) - mean_at(ends.lower);
  return width >= 0 ? std::min(width, kBeyondScores) : 0;
}

// It gets easier as `own` rises and the others fall, and the highest arm always passes.
bool Guard::passes(double own, double high, double low) const {
  own += arms_->tolerance() / 2;
  const auto bar = [&](double most, double least) { return alpha_ * most + (1 - alpha_) * least; };
  if (own >= std::min(high, kBeyondScores) || (is_bounded_ && own >= bar(high, low))) return true;
  return (!is_bounded_ || is_bernoulli(*family_)) &&
         mean_at(own) >= bar(mean_at(high), mean_at(low));
}

void Guard::lower_high_peak(double needed, bool all_at_once) {
  ends_.refine(2 * high_.arm, needed - ends_.tolerance());
  if (!all_at_once) return;
  for (Index arm : offered_) {
    const Bracket& high = ends_[2 * arm];
    if (ends_.is_solved(2 * arm) || high.upper <= std::max(needed, high_.value.lower)) continue;
    ends_.refine(2 * arm, needed - ends_.tolerance());
    high_.value.raise(high.lower);
  }
}

void Guard::lower_low_peak(double needed, bool all_at_once) {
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

bool Guard::brackets_keep(Index arm) {
  const Bracket& own = ends()[2 * arm];
  // The values that would settle the verdict only let a refinement stop early.
  const auto settling = [&](double value) { return is_bounded_ ? value : -kInfinity; };
  for (int steps = 0;; ++steps) {
    if (passes(own.lower, high_.value.upper, low_.value.upper)) return true;
    if (!passes(own.upper, high_.value.lower, low_.value.lower)) return false;

    // Of the three brackets, the one that leaves the most doubt. A peak whose arm is solved is
    // exact.
    const double doubt = width_of(own), high_doubt = alpha_ * width_of(high_.value),
                 low_doubt = (1 - alpha_) * width_of(low_.value);
    if (!ends_.is_solved(2 * arm) && doubt >= std::max(high_doubt, low_doubt)) {
      const double high = high_.value.lower, low = low_.value.lower;
      const double too_low = settling(alpha_ * high + (1 - alpha_) * low - 2 * ends_.tolerance());
      ends_.refine(2 * arm, passes(too_low, high, low) ? -kInfinity : too_low);
      high_.value.raise(own.lower);
      if (arm != high_.arm && own.upper <= high_.value.upper) continue;
    } else if (!ends_.is_solved(2 * high_.arm) &&
               (high_doubt >= low_doubt || ends_.is_solved(2 * low_.arm + 1))) {
      lower_high_peak(settling((own.lower - (1 - alpha_) * low_.value.upper) / alpha_),
                      steps >= kSingleRefinements);
    } else if (!ends_.is_solved(2 * low_.arm + 1)) {
      lower_low_peak(settling((own.lower - alpha_ * high_.value.upper) / (1 - alpha_)),
                     steps >= kSingleRefinements);
    } else {
      ends_.refine(2 * arm);
    }
    find_peaks();
  }
}

}  // namespace anyglm
