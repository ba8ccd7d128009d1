#include "anyglm/rules/favourite.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/lazy/race.hpp"
#include "anyglm/linalg/symmetric_eigen.hpp"

namespace anyglm {
namespace {

// These were chosen by trials.
constexpr double kDepthPerOptimism = 2.2;
constexpr double kSkewFromVariance = 0.75, kRarityPower = 8;

constexpr double kLargestVarianceRatio = 1e12;
// With so many arms for each dimension, the covariance's largest eigenvalue is worth its cost.
constexpr Index kCrowdPerDim = 50;

// By how much the logarithm of the curvature along x rises with x.theta. If the rows were copies of
// x, it would be near 1 where events are rare. It is faded out in three cases: where an arm has had
// events, so that the normal fit is sound; where events are common, so that a few early failures do
// not bar an arm; and where x has many entries, as the rows then move less than x does.
double skew_at(const Family& family, const VectorView& x, double z, double q) {
  const bool has_rare_events =
      !family.is_custom() && !family.is_quadratic() && family.mapping().sign > 0;
  if (!(q > kSkewFromVariance && has_rare_events)) return 0;
  const double rarity = 1 - family.mean(z), entries = double((x.array() != 0).count());
  if (!(rarity > 0.5)) return 0;
  return (1 - kSkewFromVariance / q) * std::pow(rarity, kRarityPower) *
         std::sqrt(std::min(1.0, 2 / entries));
}

}  // namespace

void Favourite::start(Offer& arms) {
  arms_ = &arms;
  narrowings_ = arms.has_pending() ? &arms.narrowings() : nullptr;
  means_.resize(arms.size());
  Index first = 0;
  for (const Offer::Part& part : arms.parts()) {
    means_.segment(first++, part.rows.rows()).noalias() = part.rows * part.fit().mean();
  }
  variances_.setConstant(arms.size(), -1);
}

double Favourite::variance(Index arm) {
  if (variances_[arm] < 0) {
    variances_[arm] = arms_->part(arm).fit().variance(arms_->row(arm));
    poll_interrupt(10 * arms_->row(arm).size());
  }
  return variances_[arm];
}

// The leader may be an arm of zeros, which is known from the start. It then counts as well known as
// all the rows could have made it.
double Favourite::depth(const Offer::Part& part, double q, double leader_variance) const {
  double ratio = q / leader_variance;
  if (!(ratio <= kLargestVarianceRatio)) ratio = kLargestVarianceRatio;
  if (arms_->is_shared()) ratio = std::min(ratio, 1 + q * part.fit().curvature());
  const double own = kDepthPerOptimism * std::log1p(ratio);
  if (!part.pending) return optimism_ * own;
  // Pending decisions are spread by narrowing this bonus, so it must be wide enough to matter.
  return optimism_ * std::max(own, std::log(double(part.known->set().rows_seen()) + 3));
}

// Where events are rare, the loss rises faster than a parabola above the fit: an arm with no click
// has a wide normal approximation, and yet a low upper end. With skew k, the rise over a step t is
// (e^kt - 1 - kt) / (q k^2), and two steps of a fixed point invert that. The depth is set by the
// variance at the step's end, where the curvature has grown.
double Favourite::index(const Offer::Part& part, const VectorView& x, double z, double q,
                        double leader_variance) const {
  if (!(q > 0)) return z;
  const double step = std::sqrt(2 * q * depth(part, q, leader_variance));
  const double skew = skew_at(part.known->set().family(), x, z, q);
  if (!(skew * step > 1e-3)) return z + step;
  const double growth = 1 + skew * step + square(skew * step) / 2;
  const double rise = square(skew) * q * depth(part, q / growth, leader_variance);
  return z + std::log1p(std::log1p(std::sqrt(2 * rise) + rise) + rise) / skew;
}

// The rows of an arm without events also hold back the arms that move with it.
void Favourite::find_cut(Index lowest) {
  cut_ = kInfinity;
  if (!arms_->is_shared()) return;
  const Offer::Part& part = arms_->part(0);
  const VectorView y = arms_->row(lowest);
  const double z = means_[lowest], q = variance(lowest);
  if (skew_at(part.known->set().family(), y, z, q) == 0) return;
  part.fit().multiply(y, cut_image_);
  cut_image_ /= std::sqrt(y.dot(cut_image_));
  cut_ = (index(part, y, z, q, variance(leader_)) - z) / std::sqrt(q);
}

double Favourite::index(Index arm) {
  const Offer::Part& part = arms_->part(arm);
  const double z = means_[arm], q = variance(arm);
  double value = index(part, arms_->row(arm), z, q, variance(leader_));
  if (cut_ < kInfinity) {
    // The largest step within the ball of this radius, in standard errors, and on this side of the
    // cut.
    const double radius = std::sqrt(2 * depth(part, q, variance(leader_)));
    const double along = arms_->row(arm).dot(cut_image_), across = std::max(0.0, q - square(along));
    if (along * radius > cut_ * std::sqrt(q)) {
      value = std::min(value, z + along * cut_ +
                                  std::sqrt(across * std::max(0.0, square(radius) - square(cut_))));
    }
  }
  if (std::isnan(value)) return -kBeyondScores;
  return narrowings_ ? (*narrowings_)[arm](value) : value;
}

Index Favourite::best_of(const std::vector<Index>& among) {
  Offer& arms = *arms_;
  leader_ = among.front();
  Index lowest = leader_;
  double highest_mean = means_[leader_], lowest_mean = highest_mean;
  for (Index arm : among) {
    if (means_[arm] > highest_mean) highest_mean = means_[leader_ = arm];
    if (means_[arm] < lowest_mean) lowest_mean = means_[lowest = arm];
  }
  find_cut(lowest);

  // Most arms lose even at the largest depth, and many even with the largest variance.
  double most = kInfinity, deepest = kInfinity;
  if (arms.is_shared() && !narrowings_) {
    Approximation& fit = arms.part(0).fit();
    most = fit.variance_bound();
    if (most < kInfinity && Index(among.size()) > kCrowdPerDim * fit.mean().size())
      most = std::min(most, -least_eigenvalue(-fit.covariance()));
    most *= square(arms.longest_row());
    deepest = 2.001 * depth(arms.part(0), most, variance(leader_));
  }
  const double of_leader = index(leader_), tolerance = arms.tolerance();
  double best = of_leader;
  contenders_.clear(), indices_.clear();
  for (Index arm : among) {
    const double gap = best - tolerance - means_[arm];
    const auto loses = [&](double q) { return gap > 0 && gap * gap > deepest * q; };
    if (arm != leader_ && (loses(most) || loses(variance(arm)))) continue;
    contenders_.push_back(arm);
    indices_.push_back(arm == leader_ ? of_leader : index(arm));
    best = std::max(best, indices_.back());
  }
  return contenders_[first_best(indices_.data(), Index(indices_.size()), tolerance)];
}

}  // namespace anyglm
