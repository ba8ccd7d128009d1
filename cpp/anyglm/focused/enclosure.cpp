#include "anyglm/focused/enclosure.hpp"

#include "anyglm/focused/tuning.hpp"
#include "anyglm/likelihood/concordance.hpp"

namespace anyglm {
namespace {

class Encloser {
 public:
  Encloser(const Evidence& evidence, const Expansion<kAnyDim>& mle, double level)
      : evidence_(evidence),
        mle_(mle),
        dim_(mle.theta.size()),
        bound_(evidence.space.radius() * (1 + margin::kAnyDot)),
        excess_(level - mle.loss_bracket().lower + 2 * kEpsilon * std::abs(level)),
        enclosure_{Vector::Zero(dim_), {Matrix::Identity(dim_, dim_), double(dim_)}, bound_} {}

  Enclosure run() {
    // The worst row costs no pass, and is enough where the rows are many.
    double change = largest_change(enclosure_), kept = 0;
    for (int round = 0; round < tuning::kMostShrinkings; ++round) {
      const double share = 2 * remainder_factor(-evidence_.likelihood.concordance() * change);
      Matrix curvature = share * mle_.hessian;
      curvature.diagonal() *= 1 - mle_.hessian_error;
      const auto next = from_curvature(curvature, kEpsilon);
      if (!next) break;
      const double smaller = largest_change(*next);
      if (share < 1 && !(smaller < tuning::kLeastShrinkage * change)) break;
      enclosure_ = *next, change = smaller, kept = share;
      if (share == 1) break;
    }
    if (kept >= tuning::kEnoughByWorstRow) return enclosure_;
    for (int round = 0; round < tuning::kMostShrinkings && kept < tuning::kEnoughCurvature;
         ++round) {
      const auto next = from_curvature(least_curvature(kept), evidence_.rows.sum_rounding());
      if (!next) break;
      const double shrinkage = std::exp(log_size(*next) - log_size(enclosure_));
      enclosure_ = *next;
      if (round > 0 && !(shrinkage < tuning::kLeastShrinkage)) break;
    }
    return enclosure_;
  }

 private:
  static double log_size(const Enclosure& enclosure) {
    return std::log(enclosure.radius) + enclosure.whitener.map.diagonal().array().log().mean();
  }

  // At least |x_s.D| for every row.
  double largest_change(const Enclosure& enclosure) const {
    const Vector distances = enclosure.distances_from(mle_.theta).cwiseMin(2 * bound_);
    // No eigenvalue of W'W is above the largest row sum of |W|'|W|.
    const Matrix sizes = enclosure.whitener.map.cwiseAbs();
    const double stretch =
        std::sqrt((sizes.transpose() * Vector(sizes.rowwise().sum())).maxCoeff());
    const double length =
        std::min(2 * bound_, (enclosure.centre - mle_.theta).norm() + enclosure.radius * stretch);
    return std::min(evidence_.likelihood.largest_change(distances),
                    evidence_.likelihood.largest_norm() * length) *
           (1 + 2 * margin::kAnyDot);
  }

  // H- over the current enclosure, and the share of the rows' curvature that it keeps.
  Matrix least_curvature(double& kept) const {
    const double rounding = evidence_.row_rounding(mle_.theta);
    const Vector shift = enclosure_.centre - mle_.theta;
    const double shift_error = margin::dot(dim_) * evidence_.predictor_size(shift);
    const double radius = enclosure_.radius * (1 + enclosure_.rounding());
    Matrix sum = Matrix::Zero(dim_, dim_);
    WhitenedLengths whitened(enclosure_.whitener, evidence_.rows);
    double least_total = 0, total = 0;
    const auto visit = [&](const RowLog::Tile& tile) {
      const Vector lengths = whitened.of(tile.rows), shifts = tile.times(shift);
      Vector least(tile.size());
      for (Index i = 0; i < tile.size(); ++i) {
        const double reach = std::min(
            std::abs(shifts[i]) + shift_error + radius * lengths[i],
            (std::abs(tile.z[i]) + bound_ * tile.rows.entries(i).norm()) * (1 + margin::kAnyDot));
        least[i] = tile.w[i] * evidence_.law.least_curvature(tile.z[i], tile.slope[i], reach);
      }
      tile.add_squares(least, sum);
      least_total += least.sum();
      total += tile.w.dot(tile.slope);
    };
    evidence_.rows.for_each_tile(0, evidence_.rows.size(), evidence_.family(), mle_.theta,
                                 2 * dim_ * dim_, visit);
    kept = least_total / total;
    return sum * (std::max(0.0, 1 - 2 * rounding) / evidence_.family().dispersion());
  }

  // Each entry of the curvature is right to `rounding` of the root of its two diagonal entries.
  std::optional<Enclosure> from_curvature(Matrix curvature, double rounding) const {
    // The second term is the backward error of the factorisation.
    curvature.diagonal() *= 1 - double(dim_) * (rounding + 2 * margin::dot(dim_));
    const double squared_bound = square(bound_);
    double ridge = 1 / squared_bound;
    if (mle_.theta.squaredNorm() > tuning::kLeastShrinkage * squared_bound)
      ridge = std::max(ridge, -mle_.gradient.dot(mle_.theta) / squared_bound);  // the ball's own
    std::optional<Whitener> whitener;
    for (int round = 0; round < tuning::kMostShrinkings; ++round, ridge *= 10) {
      Matrix metric = curvature;
      metric.diagonal().array() += ridge * (1 - double(dim_) * 2 * margin::dot(dim_));
      if ((whitener = Whitener::of(metric))) break;
    }
    if (!whitener) return std::nullopt;

    const Vector distances = enclosure_.distances_from(mle_.theta).cwiseMin(2 * bound_);
    const double budget =
        excess_ + ridge * (squared_bound - mle_.theta.squaredNorm()) / 2 +
        mle_.gradient_error * evidence_.likelihood.column_scales().dot(distances) +
        margin::dot(dim_) * (mle_.gradient.cwiseAbs().dot(distances) + 4 * ridge * squared_bound);
    const Vector pull = whitener->map * (mle_.gradient + ridge * mle_.theta);
    Enclosure next{mle_.theta - whitener->map.transpose() * pull, std::move(*whitener),
                   std::sqrt(2 * std::max(budget, 0.0) + pull.squaredNorm())};
    // The pull and the shift each pass through W, and the centre is rounded where it stands.
    const Vector lengths = (curvature.diagonal().array() + ridge).sqrt();
    next.radius =
        next.radius * (1 + 4 * next.rounding()) + kEpsilon * lengths.dot(next.centre.cwiseAbs());
    if (!std::isfinite(next.radius) || !(next.rounding() < margin::kSecondOrder))
      return std::nullopt;
    return next;
  }

  const Evidence& evidence_;
  const Expansion<kAnyDim>& mle_;
  Index dim_;
  double bound_, excess_;
  Enclosure enclosure_;
};

}  // namespace

Vector Enclosure::distances_from(const Vector& theta) const {
  return ((centre - theta).cwiseAbs() + radius * whitener.map.colwise().norm().transpose()) *
         (1 + margin::kAnyDot);
}

double Enclosure::least_change(const Vector& x, const Vector& theta) const {
  const Vector shift = centre - theta;
  return x.dot(shift) - margin::dot(x.size()) * x.cwiseAbs().dot(shift.cwiseAbs()) -
         radius * (whitener.map * x).norm() * (1 + rounding());
}

Enclosure enclose_joint_set(const Evidence& evidence, const Expansion<kAnyDim>& mle, double level) {
  return Encloser(evidence, mle, level).run();
}

}  // namespace anyglm
