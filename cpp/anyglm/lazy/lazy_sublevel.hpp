// Answers questions about the set {theta in the space : L(theta) <= U} from brackets, starting with
// free ones and refining only until the answer is certain. What it keeps between calls affects its
// speed, never its answers.
#pragma once

#include <memory>
#include <optional>

#include "anyglm/lazy/lazy_scores.hpp"
#include "anyglm/lazy/race.hpp"
#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/solve/level.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

class LazySublevel {
 public:
  static std::unique_ptr<LazySublevel> create(const Likelihood& likelihood, const Space& space);
  virtual ~LazySublevel() = default;

  // Whether the set has a point, if brackets can tell.
  virtual std::optional<bool> has_point(Level level) = 0;

  // Whether a loss is at most U, if brackets can tell.
  virtual std::optional<bool> admits(const Bracket& loss, Level level) = 0;

  // The arms that may have the largest support value. The set must have a point.
  virtual void shortlist(const RowsView& arms, Level level, double tolerance, Shortlist& out) = 0;

  // Brackets on the support values of all the arms, for rules other than the argmax. The set must
  // have a point. They last until the next row or the next question to this object.
  virtual std::unique_ptr<LazyScores> scores(const RowsView& arms, Level level,
                                             double tolerance) = 0;
};

}  // namespace anyglm
