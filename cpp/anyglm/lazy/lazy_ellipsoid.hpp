// Answers questions about E = {theta : (theta - mle)' A (theta - mle) <= gamma^2}, where
// A = H(mle) + ridge I, without solving for the MLE. From an expansion point near it, E is held
// between two ellipsoids of one centre and shape, which close in as the point moves.
#pragma once

#include <memory>
#include <optional>

#include "anyglm/lazy/lazy_scores.hpp"
#include "anyglm/lazy/race.hpp"
#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

class LazyEllipsoid {
 public:
  struct Shape {
    double ridge;
    double radius;  // gamma; with 0, E is the MLE alone
  };

  static std::unique_ptr<LazyEllipsoid> create(const Likelihood& likelihood, const Space& space);
  virtual ~LazyEllipsoid() = default;

  virtual std::optional<bool> contains(const VectorView& theta, Shape shape) = 0;

  // The arms that may have the largest x.theta over E, or over its part in the space.
  virtual void shortlist(const RowsView& arms, Shape shape, bool within_space, double tolerance,
                         Shortlist& out) = 0;

  // Brackets on each arm's largest x.theta over the part of E in the space. They last until the
  // next row or the next question to this object.
  virtual std::unique_ptr<LazyScores> scores(const RowsView& arms, Shape shape) = 0;
};

}  // namespace anyglm
