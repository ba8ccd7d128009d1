#include "anyglm/focused/convex_floor.hpp"

#include "anyglm/focused/tuning.hpp"
#include "anyglm/linalg/shifted_system.hpp"

namespace anyglm {

ConvexFloor::ConvexFloor(const Evidence& evidence, const Enclosure& enclosure,
                         const ContrastBet& bet, const Vector& contrast,
                         const Expansion<kAnyDim>& mle, double level, double sign)
    : evidence_(evidence),
      enclosure_(enclosure),
      bet_(bet),
      mle_(mle),
      level_(level),
      sign_(sign),
      eta_(bet.largest_weight() * evidence.family().dispersion() *
           evidence.likelihood.concordance() * (1 + margin::kSecondOrder)),
      direction_(sign * contrast) {}

ConvexFloor::Point ConvexFloor::evaluate(const Expansion<kAnyDim>& loss) const {
  const Vector& theta = loss.theta;
  const Index d = theta.size();
  const double ridge = 1 / square(evidence_.space.radius() * (1 + margin::kAnyDot));
  const double penalty = ridge * theta.squaredNorm() / 2;
  Point point{theta, eta_ * (loss.gradient + ridge * theta), eta_ * loss.hessian,
              eta_ * (loss.loss - level_ + penalty - 0.5), 0};
  point.hessian.diagonal().array() += eta_ * ridge;

  const Vector distances = enclosure_.distances_from(theta);
  const double largest_change = evidence_.likelihood.column_scales().dot(distances);
  double size =
      eta_ * (penalty + 1 + (loss.gradient.cwiseAbs() + ridge * theta.cwiseAbs()).dot(distances)) +
      std::abs(point.value);
  const auto visit = [&](const RowLog::Tile& tile) {
    const Vector weights = sign_ * tile.of(bet_.weights()).cwiseProduct(tile.w);
    point.value += weights.dot(tile.mean);
    tile.add_sum(weights.cwiseProduct(tile.slope), point.gradient);
    size += weights.cwiseAbs().dot(tile.mean + largest_change * tile.slope);
    if (loss.order != Order::kHessian) return;
    Vector bends(tile.size());
    for (Index i = 0; i < tile.size(); ++i)
      bends[i] = weights[i] * evidence_.law.bend(tile.mean[i], tile.slope[i]);
    tile.add_squares(bends, point.hessian);
  };
  evidence_.rows.for_each_tile(0, evidence_.rows.size(), evidence_.family(), theta, d * d, visit);
  point.error = eta_ * (loss.loss_error + loss.gradient_error * largest_change) +
                2 * (evidence_.rows.sum_rounding() + evidence_.row_rounding(theta)) * size;
  point.hessian.diagonal() *= 1 + margin::kAnyDot;  // so that equal columns still factor
  return point;
}

template <class Choose, class Visit>
void ConvexFloor::search(Choose choose_slope, Visit visit) const {
  Point point = evaluate(mle_);
  Matrix hessian;
  DenseSystem<kAnyDim> system(direction_.size());
  Vector descent, give;
  for (int step = 0; step < tuning::kConvexSteps; ++step) {
    if (!std::isfinite(point.value + point.error + point.hessian.sum())) return;
    if (point.hessian.size() > 0) {
      system.reset(hessian = std::move(point.hessian));
      system.shift(0);
      system.solve(direction_, give);
    }
    system.solve(point.gradient, descent);
    const double position = direction_.dot(point.theta);
    const double slope = std::max(
        0.0,
        choose_slope(Path{position - direction_.dot(descent),
                          point.value - point.gradient.dot(descent) / 2, direction_.dot(give)}));
    const Vector across = point.gradient - slope * direction_;
    const double rest = enclosure_.least_change(across, point.theta);
    const double rounding =
        2 * margin::dot(give.size()) * slope *
        direction_.cwiseAbs().dot(point.theta.cwiseAbs() + enclosure_.distances_from(point.theta));
    visit(Line{point.value - point.error + rest - slope * position - rounding, slope});
    const double rise = slope * std::abs(position - direction_.dot(mle_.theta));
    if (!(std::abs(rest) > tuning::kConvexTolerance * (eta_ + rise))) return;

    // After a short move, the last Hessian will do.
    Vector move = slope * give - descent;
    const bool is_short = -across.dot(move) < tuning::kShortConvexMove * eta_;
    Expansion<kAnyDim> loss(move.size(), is_short ? Order::kGradient : Order::kHessian);
    for (int halving = 0;; ++halving, move /= 2) {
      if (halving == tuning::kConvexHalvings || !move.allFinite()) return;
      loss.move_to(point.theta + move);
      evidence_.likelihood.catch_up(loss);
      Point next = evaluate(loss);
      if (!(next.value - slope * direction_.dot(move) <= point.value + point.error)) continue;
      point = std::move(next);
      break;
    }
  }
}

double ConvexFloor::beyond(double position) const {
  Bracket floor;
  search(
      [&](const Path& path) { return (position - path.position) / path.give; },
      [&](Line line) {
        const double rise = line.slope * position;
        floor.raise(line.intercept + rise - kEpsilon * (std::abs(line.intercept) + std::abs(rise)));
      });
  return floor.lower;
}

double ConvexFloor::reach(double total, Bracket range) const {
  search(
      [&](const Path& path) {
        return std::sqrt(2 * std::max(0.0, total - path.value) / path.give);
      },
      [&](Line line) {
        const double rounding = 2 * kEpsilon * (std::abs(total) + std::abs(line.intercept));
        if (line.slope > 0) range.cap((total - line.intercept + rounding) / line.slope);
      });
  return std::max(range.lower, range.upper);
}

}  // namespace anyglm
