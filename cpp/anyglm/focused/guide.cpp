#include "anyglm/focused/guide.hpp"

#include "anyglm/focused/tuning.hpp"

namespace anyglm {

Guide::Guide(Index dim, double ridge)
    : ridge(ridge),
      theta(Vector::Zero(dim)),
      whitener{Matrix::Identity(dim, dim) / std::sqrt(ridge), double(dim)},
      anchor(dim) {}

Guide Guide::refreshed(const Likelihood& likelihood) const {
  Guide next = *this;
  next.rows = likelihood.rows_seen();
  Expansion<kAnyDim>& point = next.anchor;
  likelihood.catch_up(point);
  if (!point.finite()) {  // a new row overflows there
    point.move_to(Vector::Zero(theta.size()));
    likelihood.catch_up(point);
  }
  for (int step = 1; point.finite(); ++step) {
    Matrix hessian = point.hessian;
    hessian.diagonal() = (hessian.diagonal() * (1 + margin::kAnyDot)).array() + ridge;
    auto factored = Whitener::of(hessian);
    if (!factored) break;
    next.whitener = std::move(*factored);
    const Vector move = -next.whitener.solve(point.gradient + ridge * point.theta);
    const double change = likelihood.concordance() * likelihood.largest_change(move);
    if (!std::isfinite(change)) break;
    if (change <= tuning::kTrustedChange) {
      next.theta = point.theta + move;
      break;
    }
    next.theta = point.theta;
    if (step == tuning::kGuideSteps) break;
    // The full step if it lowers the loss, and otherwise the damped one, which must.
    const auto objective = [&] { return point.loss + ridge * point.theta.squaredNorm() / 2; };
    const double before = objective();
    point.move_to(next.theta + move);
    likelihood.catch_up(point);
    if (objective() < before) continue;
    point.move_to(next.theta + std::log1p(change) / change * move);
    likelihood.catch_up(point);
  }
  return next;
}

bool Guide::is_stale(Index rows_now, double leverage) const {
  return double(rows_now) > double(rows) * (1 + tuning::kGuideGrowth) ||
         leverage > std::max(1.0, tuning::kGuideGrowth * double(theta.size()));
}

}  // namespace anyglm
