// Certified brackets on h(x) = max {x.theta : theta in a set} for a list of arms, each of which can
// be narrowed on demand. A lower end is -h(-x). A solved score lies at most tolerance / 10 above
// the true one, so a caller that decides by brackets keeps that margin, as race.hpp does.
#pragma once

#include <vector>

#include "anyglm/common/types.hpp"

namespace anyglm {

class LazyScores {
 public:
  virtual ~LazyScores() = default;

  virtual Bracket bracket(Index arm) const = 0;
  // A guess within the bracket, to choose what to refine.
  virtual double estimate(Index arm) const = 0;

  // Tries the next source of brackets, which may stop early once h(x) is known to be below
  // `enough`. False if none is left, and only a solve from scratch can say more.
  virtual bool refine(Index arm, double enough) = 0;

  // Whether that next source is a pass over the rows. Several such arms cost less together.
  virtual bool awaits_pass(Index) const { return false; }
  virtual void refine_together(const std::vector<Index>& arms, double enough) {
    for (Index arm : arms) refine(arm, enough);
  }
};

}  // namespace anyglm
