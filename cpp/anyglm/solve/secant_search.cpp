#include "anyglm/solve/secant_search.hpp"

namespace anyglm {

// If H changes linearly along the step s, then H(end) s = 2 (change in the gradient) - H(start) s.
// Across s it is given a third of its growth along s, as for rows that point every way.
bool guess_hessian(const Expansion<kAnyDim>& start, Expansion<kAnyDim>& end) {
  const Vector step = end.theta - start.theta, expected = start.hessian * step;
  const Vector surprise = 2 * (end.gradient - start.gradient - expected);
  const double curvature = step.dot(expected), growth = step.dot(surprise) / curvature;
  if (!(std::abs(growth) < tuning::support::kMostGrowth)) return false;
  const Vector rest = (surprise - 2 * growth / 3 * expected) / curvature;
  end.hessian = (1 + growth / 3) * start.hessian + rest.lazyProduct(expected.transpose()) +
                expected.lazyProduct(rest.transpose());
  return true;
}

namespace {

// The update of Broyden, Fletcher, Goldfarb and Shanno. A step too short to show any curvature
// leaves the matrix as it was.
void update_hessian(const Expansion<kAnyDim>& start, Expansion<kAnyDim>& end) {
  const Vector step = end.theta - start.theta, expected = start.hessian * step;
  const Vector change = end.gradient - start.gradient;
  const double predicted = step.dot(expected), seen = step.dot(change);
  end.hessian = start.hessian;
  if (!(seen > predicted / tuning::secant::kMostSurprise &&
        seen < predicted * tuning::secant::kMostSurprise))
    return;
  end.hessian += (change / seen).lazyProduct(change.transpose()) -
                 (expected / predicted).lazyProduct(expected.transpose());
}

}  // namespace

SecantSearch::SecantSearch(const Space& space, const Likelihood& likelihood, const Point& centre,
                           const Vector& x, double level, ModelStep<kAnyDim> first,
                           const Vector& target, double accuracy)
    : x_(x),
      level_(level),
      accuracy_(accuracy),
      point_(space.dim(), Order::kRoughGradient),
      last_(centre),
      model_(space, &likelihood),
      step_(std::move(first)),
      depth_(level - centre.loss) {
  point_.move_to(target);
}

bool SecantSearch::absorb() {
  if (!point_.finite()) return false;
  if (passes_++ > 0 || !guess_hessian(last_, point_)) update_hessian(last_, point_);
  model_.attach(point_);
  if (!model_.maximize(x_, level_, step_)) return false;
  model_.destination(step_, target_);
  const double error =
      std::sqrt(std::abs(step_.step.dot(point_.hessian * step_.step)) / (2 * depth_));
  rate_ = error / error_;
  error_ = error;
  return true;
}

bool SecantSearch::advance() {
  namespace guess = tuning::secant;
  if (passes_ == guess::kMostPasses) return false;
  last_ = point_;
  point_.move_to(target_);
  if (error_ * rate_ < accuracy_ || error_ < guess::kRoughFloor) point_.order = Order::kGradient;
  return true;
}

}  // namespace anyglm
