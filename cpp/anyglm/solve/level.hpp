// The level U of a set {theta in the space : L(theta) <= U}, and what convexity says of its inside.
#pragma once

#include <cmath>

#include "anyglm/common/types.hpp"

namespace anyglm {

// U: a fixed value, or the least loss plus one. Both are less the likelihood's offset.
struct Level {
  double value;
  bool above_least_loss;
  double doubt = 0;  // how far a fixed value may be off

  Bracket given(const Bracket& least_loss) const {
    if (!above_least_loss) return {value - doubt, value + doubt};
    const double error = kEpsilon * (std::abs(least_loss.upper) + value);
    return {least_loss.lower + value - error, least_loss.upper + value + error};
  }
};

// What is known of the set: a bracket on U, and a point of the space with L at most `inner_loss`.
template <int D>
struct Sublevel {
  Bracket level;
  Vec<D> inner;
  double inner_loss;

  // The share of the way from `inner` to a point with at most this loss that is surely in the set,
  // because L is convex. Negative if not even `inner` is. `allowance` is for rounding a point part
  // of the way along.
  double safe_share(double loss, double allowance = 0) const {
    if (loss <= level.lower) return 1;
    if (!(inner_loss <= level.lower - allowance)) return -1;
    return (level.lower - allowance - inner_loss) / (loss - inner_loss) * (1 - 4 * kEpsilon);
  }

  // x.(the point that share of the way from `inner` to theta), rounded down.
  double reach(const Vec<D>& x, const Vec<D>& theta, double share) const {
    const double size = x.cwiseAbs().dot(theta.cwiseAbs() + (1 - share) * inner.cwiseAbs());
    return share * x.dot(theta) + (1 - share) * x.dot(inner) -
           kEpsilon * double(x.size() + 2) * size;
  }
};

}  // namespace anyglm
