#include "anyglm/beliefs/pair_test.hpp"

#include <vector>

namespace anyglm {
namespace {

constexpr std::size_t kMostSplits = 24;
// A larger depth is the safe side, and this one leaves the solvers room.
constexpr double kLeastPairDepth = 0.01;
// Relative. It covers the few roundings of a level, a sum of two ends or a secant.
constexpr double kPairRounding = 32 * kEpsilon;

// Depths are counted from a loss that the MLE is certain to reach.
Bracket end_at(const PairSide& side, double depth) {
  const Fit& fit = side.set.fit();
  if (depth == 0) {
    const double size = side.x.cwiseAbs().dot(fit.point.theta.cwiseAbs());
    return {side.x.dot(fit.point.theta) - kEpsilon * double(side.x.size() + 2) * size, kInfinity};
  }
  const double level = fit.point.loss_bracket().upper + depth;
  return side.set.maximize_at(side.x, {level, false, kPairRounding * (std::abs(level) + depth)})
      .value;
}

struct Split {
  double share;
  Bracket sum;
};

// A concave function lies below the secant through `far` and `near` beyond them, as far as `end`.
double secant_bound(const Split& far, const Split& near, const Split& end) {
  const double ratio = (end.share - near.share) / (near.share - far.share);
  const double rise = std::max(0.0, near.sum.upper - far.sum.lower) * ratio;
  return near.sum.upper + rise + kPairRounding * (std::abs(near.sum.upper) + rise);
}

}  // namespace

bool pair_stays_below(PairSide a, PairSide b, double delta, double bar, double share) {
  const std::optional<double> first_depth = a.set.joinable_depth();
  const std::optional<double> second_depth = b.set.joinable_depth();
  if (!first_depth || !second_depth) {
    const double sum = a.set.maximize(a.x).value.upper + b.set.maximize(b.x).value.upper;
    return std::nextafter(sum, kInfinity) < bar;
  }
  const double own = *first_depth + *second_depth, gained = -std::log(delta);
  const double paid = -std::log(a.set.delta()) - std::log(b.set.delta());
  const double depth =
      std::max(kLeastPairDepth, own - paid + gained + kPairRounding * (own + paid + gained));
  const auto split_at = [&](double s) {
    const Bracket first = end_at(a, s * depth), second = end_at(b, (1 - s) * depth);
    const double error = kPairRounding * (std::abs(first.lower) + std::abs(second.lower));
    return Split{s, {first.lower + second.lower - error, first.upper + second.upper + error}};
  };

  const Split guess = split_at(share > 0.05 ? std::min(share, 0.95) : 0.05);
  if (!(guess.sum.upper < bar)) return false;
  std::vector<Split> splits = {split_at(0), guess, split_at(1)};
  while (splits.size() < kMostSplits) {
    std::size_t worst = 0;
    double highest = -kInfinity;
    for (std::size_t i = 0; i + 1 < splits.size(); ++i) {
      Bracket between;
      if (i > 0) between.cap(secant_bound(splits[i - 1], splits[i], splits[i + 1]));
      if (i + 2 < splits.size()) between.cap(secant_bound(splits[i + 2], splits[i + 1], splits[i]));
      if (between.upper > highest) highest = between.upper, worst = i;
    }
    if (highest < bar) return true;
    const Split middle = split_at((splits[worst].share + splits[worst + 1].share) / 2);
    if (!(middle.sum.upper < bar)) return false;
    splits.insert(splits.begin() + worst + 1, middle);
  }
  return false;
}

}  // namespace anyglm
