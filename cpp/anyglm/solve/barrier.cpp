#include "anyglm/solve/barrier.hpp"

namespace anyglm {

void Barrier::evaluate(Point& point) const {
  Point loss(x_.size(), point.order);
  loss.move_to(point.theta);
  likelihood_.catch_up(loss);
  point.forget_rows();
  const double slack = level_ - loss.loss;
  if (!(slack > std::max(least_slack_, loss.loss_error))) {
    point.loss = kInfinity;
    point.loss_error = loss.loss_error;
    return;
  }
  point.loss = -x_.dot(point.theta - origin_) / gap_ - std::log(slack);
  point.loss_error = loss.loss_error / slack + 4 * kEpsilon * std::abs(point.loss);
  point.gradient = loss.gradient / slack;
  if (point.order == Order::kHessian) {
    point.hessian = loss.hessian / slack;
    point.hessian.noalias() += point.gradient * point.gradient.transpose();
  }
  point.gradient -= x_ / gap_;
}

double Barrier::slack_at(const Point& point) const {
  return std::exp(-x_.dot(point.theta - origin_) / gap_ - point.loss);
}

// A small Newton decrement is not enough: an exponential wall is flat until one is upon it.
void Barrier::centre(double gap, Descent<kAnyDim>& descent, Point& path, Index& budget) {
  namespace guess = tuning::barrier;
  gap_ = gap;
  least_slack_ = 0;
  evaluate(path);
  if (!path.finite()) return;
  for (int idle = 0;;) {
    const double expected = descent.propose(path);
    idle += expected <= path.loss_error;
    const bool centred =
        expected <= guess::kCentred && descent.model().rho(descent.direction()) <= guess::kCentred;
    if (centred || expected < guess::kNoDecrease || idle > guess::kIdleSteps) return;
    if (--budget < 0) return;
    // A point that comes too near the boundary too soon can only crawl along it.
    least_slack_ = slack_at(path) / guess::kSlackShrink;
    if (!descent.advance(*this, path)) return;
  }
}

}  // namespace anyglm
