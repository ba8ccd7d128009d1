#include "anyglm/focused/quadratic_floor.hpp"

#include "anyglm/linalg/symmetric_eigen.hpp"

namespace anyglm {
namespace {

// These change only how close the floor comes to the true minimum.
constexpr int kMultiplierSteps = 12, kPositionHalvings = 34;
constexpr double kFirstCell = 1e-3, kCellGrowth = 1.5;

// The reflection that takes the first axis to this unit vector, up to the other axes' signs.
Matrix frame_along(const Vector& unit) {
  const double sign = unit[0] < 0 ? -1 : 1;
  Vector normal = unit;
  normal[0] += sign;
  Matrix frame = normal * (2 * sign / normal.squaredNorm() * normal.transpose());
  frame.diagonal().array() -= sign;
  return frame;
}

}  // namespace

QuadraticModel::QuadraticModel(const Evidence& evidence, const Enclosure& enclosure,
                               const ContrastBet& bet, const Vector& contrast)
    : radius(enclosure.radius) {
  const Index d = evidence.rows.dim();
  const Vector& centre = enclosure.centre;
  const double rounding = evidence.rows.sum_rounding() + evidence.row_rounding(centre) +
                          enclosure.rounding() + margin::kRotation + margin::eigenvalues(d);
  const double predictor_size = evidence.predictor_size(centre);
  gradient.setZero(d), hessian.setZero(d, d), remainder.setZero(d, d);
  WhitenedLengths whitener(enclosure.whitener, evidence.rows);
  // Sparse rows are summed as they are, and whitened at the end. Their rounding then grows with
  // |W| |x| in place of W x.
  const bool sparse = evidence.rows.is_sparse();
  double size = 0;  // of every term at its largest
  const auto visit = [&](const RowLog::Tile& tile) {
    const Vector lengths = whitener.of(tile.rows);
    const Vector weights = tile.of(bet.weights()).cwiseProduct(tile.w);
    Vector bends = Vector::Zero(tile.size()), errors = bends;
    for (Index i = 0; i < tile.size(); ++i) {
      if (weights[i] == 0) continue;
      const double slope = tile.slope[i], reach = radius * lengths[i] * (1 + rounding);
      const double bend_error = evidence.law.bend_error(tile.z[i], slope, reach);
      bends[i] = weights[i] * evidence.law.bend(tile.mean[i], slope);
      errors[i] = std::abs(weights[i]) * bend_error;
      const double spread =
          sparse ? std::max(reach, radius * whitener.spread(tile.rows, i)) : reach;
      size += std::abs(weights[i]) * (std::abs(tile.mean[i]) + slope * (predictor_size + spread) +
                                      (slope + bend_error) * square(spread));
    }
    value += weights.dot(tile.mean);
    if (sparse) {
      tile.add_sum(weights.cwiseProduct(tile.slope), gradient);
      tile.add_squares(bends, hessian);
      return tile.add_squares(errors, remainder);
    }
    const Matrix& whitened = whitener.whitened();
    gradient.noalias() += whitened * Vector(weights.cwiseProduct(tile.slope));
    if (evidence.family().is_quadratic()) return;
    add_weighted_squares(whitened, bends, hessian);
    add_weighted_squares(whitened, errors, remainder);
  };
  evidence.rows.for_each_tile(0, evidence.rows.size(), evidence.family(), centre, 3 * d * d, visit);
  if (sparse) {
    gradient = enclosure.whitener.map * gradient;
    for (Matrix* matrix : {&hessian, &remainder})
      *matrix = sandwich(enclosure.whitener.map, *matrix);
  }
  error = rounding < margin::kSecondOrder ? 4 * rounding * size : kInfinity;

  const Vector along = enclosure.whitener.map * contrast;
  origin = contrast.dot(centre), scale = along.stableNorm();
  position_error = rounding * (scale * radius + contrast.cwiseAbs().dot(centre.cwiseAbs()));
  const Matrix frame = frame_along(along / scale);  // it is symmetric
  gradient = frame * gradient;
  for (Matrix* matrix : {&hessian, &remainder}) *matrix = sandwich(frame, *matrix);
}

// Here u is replaced by sign u, so that t is always the way out.
QuadraticFloor::QuadraticFloor(const QuadraticModel& model, double sign)
    : value_(sign * model.value - model.error),
      radius_(model.radius),
      origin_(sign * model.origin),
      scale_(model.scale),
      position_error_(model.position_error),
      slope_(model.gradient[0]) {
  const Index rest = model.gradient.size() - 1;
  const Matrix curvature = sign * model.hessian - model.remainder;
  bend_ = curvature(0, 0);
  usable_ = std::isfinite(value_) && curvature.allFinite() && model.gradient.allFinite();
  if (!usable_ || rest == 0) return;
  Matrix vectors;
  usable_ =
      decompose_symmetric(Matrix(curvature.bottomRightCorner(rest, rest)), eigenvalues_, vectors);
  if (!usable_) return;
  pull_ = vectors.transpose() * Vector(model.gradient.tail(rest));
  coupling_ = vectors.transpose() * Vector(curvature.col(0).tail(rest));
}

// The multiplier at which the minimiser's norm is `room`, approached from below by Newton's method.
// Any that makes every eigenvalue positive gives a floor.
double QuadraticFloor::multiplier(const Vector& pull, double room) const {
  const double pole = std::max(0.0, -eigenvalues_[0]);
  double eta = std::max(pole * (1 + margin::kAnyDot) + margin::kShortest,
                        (pull / room - eigenvalues_).maxCoeff());
  for (int step = 0; step < kMultiplierSteps; ++step) {
    double second = 0, third = 0;
    for (Index i = 0; i < pull.size(); ++i) {
      const double inverse = 1 / (eigenvalues_[i] + eta), part = square(pull[i] * inverse);
      second += part, third += part * inverse;
    }
    const double move = (std::sqrt(second) / room - 1) * second / third;
    if (!(move > margin::kSecondOrder * (eta - pole))) break;
    eta += move;
  }
  return eta;
}

double QuadraticFloor::over(double from, double to) const {
  double eta = 0, bend = bend_;
  if (eigenvalues_.size() > 0) {
    const Vector pull =
        (pull_ + from * coupling_).cwiseAbs().cwiseMax((pull_ + to * coupling_).cwiseAbs());
    eta = multiplier(pull, std::sqrt(square(radius_) - square((from + to) / 2)));
    bend += eta - (coupling_.array().square() / (eigenvalues_.array() + eta)).sum();
  }
  const auto dual = [&](double t) {
    const double loss =
        ((pull_ + t * coupling_).array().square() / (eigenvalues_.array() + eta)).sum() +
        eta * (square(radius_) * (1 + margin::kAnyDot) - square(t));
    return value_ + slope_ * t + bend_ * square(t) / 2 - loss / 2 * (1 + margin::kAnyDot);
  };
  const double first = dual(from), last = dual(to);
  const double sag = std::max(bend, 0.0) * square(to - from) / 8;
  return std::isnan(first + last + sag) ? -kInfinity : std::min(first, last) - sag;
}

double QuadraticFloor::beyond(double position) const {
  double from = std::max(-radius_, (position - origin_ - position_error_) / scale_);
  if (!usable_ || std::isnan(position - origin_ - position_error_)) return -kInfinity;
  double least = kInfinity;
  for (double cell = kFirstCell * radius_; from < radius_; cell *= kCellGrowth) {
    const double to = std::min(radius_, from + cell);
    least = std::min(least, over(from, to));
    from = to;
  }
  return least;
}

double QuadraticFloor::reach(double total, Bracket range) const {
  if (!(beyond(range.upper) > total)) return range.upper;
  for (int halving = 0; halving < kPositionHalvings; ++halving) {
    const double middle = (range.lower + range.upper) / 2;
    (beyond(middle) > total ? range.upper : range.lower) = middle;
  }
  return range.upper;
}

double QuadraticFloor::curvature_loss(double distance) const {
  if (!usable_) return kInfinity;
  const double t = std::min(distance, radius_ / 2);
  return value_ + slope_ * t - pull_.norm() * std::sqrt(square(radius_) - square(t)) - over(t, t);
}

}  // namespace anyglm
