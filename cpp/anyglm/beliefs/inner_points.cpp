#include "anyglm/beliefs/inner_points.hpp"

#include "anyglm/likelihood/concordance.hpp"

namespace anyglm {
namespace {

// Of the way to a face or to the level. The rest pays for rounding the point.
constexpr double kSafeShare = 0.99;
// These affect only how far the points get.
constexpr double kShorterStep = 0.75, kLongerStep = 3;
constexpr int kMostShortenings = 24;

// Moves `to` into the space, which holds `from`. In a ball it may slide along the sphere.
void keep_inside(const Space& space, const Vector& from, Vector& to) {
  if (!space.is_bounded()) return;
  if (space.has_faces()) {
    to -= from;
    to = from + std::min(1.0, kSafeShare * space.longest_step(view(from), view(to))) * to;
  }
  space.pull_inside(to);
}

}  // namespace

bool InnerPoints::move_centre(const Vector& theta) {
  if (&theta != &point_->theta) {
    found_ = theta;
    keep_inside(set_->space(), set_->space().interior(), found_);
    point_->move_to(found_);
  }
  set_->likelihood().catch_up(*point_);
  slack_ = kSafeShare * (level_ - point_->loss_bracket().upper) - margin::close_call(level_);
  return slack_ > 0;
}

bool InnerPoints::find_centre(ConfidenceSet& set, RunningFit& fit) {
  set_ = &set, fit_ = &fit;
  if (rows_ == set.rows_seen()) return slack_ > 0;
  const std::optional<Level> level = set.sublevel();
  if (!level || level->above_least_loss) return false;
  level_ = level->value - level->doubt;
  // Thousands of actions may have no rows, and need no Hessian.
  const Order order = set.rows_seen() > 0 ? Order::kHessian : Order::kValue;
  if (!point_ || point_->order != order) {
    anchor_rows_ = -1;
    point_.emplace(set.dim(), order);
  }
  const bool stays = anchor_rows_ == fit.anchor_rows() && move_centre(point_->theta);
  if (!stays && !move_centre(fit.mean())) move_centre(set.fit().point.theta);
  rows_ = set.rows_seen(), anchor_rows_ = fit.anchor_rows();
  return slack_ > 0;
}

// The share of `step_` that the bound certifies.
double InnerPoints::certain_share() {
  const Likelihood& rows = set_->likelihood();
  if (rows.rows_seen() == 0) return 1;
  const Expansion<kAnyDim>& at = *point_;
  const double rounding = margin::dot(step_.size());
  const double rho = rows.concordance() * rows.largest_change(step_) * (1 + rounding);
  const double slope = at.gradient.dot(step_) +
                       rounding * at.gradient.cwiseAbs().dot(step_.cwiseAbs()) +
                       at.gradient_error * rows.column_scales().dot(step_.cwiseAbs());
  found_.noalias() = at.hessian * step_;
  const double bend = found_.dot(step_) + (at.hessian_error + 2 * rounding * double(step_.size())) *
                                              at.hessian.diagonal().dot(step_.cwiseAbs2());
  double share = 1;
  for (int k = 0; k < kMostShortenings; ++k, share *= kShorterStep) {
    if (share * (slope + remainder_factor(share * rho) * share * bend) <= slack_) return share;
  }
  return 0;
}

// Sets `step_` to this multiple of the direction, within the space. Returns at least the rise of L.
double InnerPoints::excess_at(double length) {
  found_ = centre() + length * direction_;
  keep_inside(set_->space(), centre(), found_);
  step_ = found_ - centre();
  return set_->likelihood().loss_at(view(found_)).upper - point_->loss_bracket().lower;
}

const Vector& InnerPoints::toward(const VectorView& x, double sign, bool by_pass) {
  fit_->multiply(x, direction_);
  const double relative = set_->family().dispersion() / fit_->dispersion();
  direction_ *= sign * std::sqrt(2 * slack_ * relative / x.dot(direction_));
  if (!direction_.allFinite()) return centre();
  double share;
  if (by_pass) {
    double length = 1, excess = excess_at(length);
    if (excess < slack_ / 2) excess = excess_at(length = kLongerStep);
    share = excess <= slack_ ? 1 : excess < kInfinity ? slack_ / excess : 0;  // L is convex
  } else {
    found_ = centre() + direction_;
    keep_inside(set_->space(), centre(), found_);
    step_ = found_ - centre();
    share = certain_share();
  }
  return share > 0 ? found_ = centre() + share * step_ : centre();
}

}  // namespace anyglm
