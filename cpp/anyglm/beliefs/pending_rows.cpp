#include "anyglm/beliefs/pending_rows.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

// In standard errors: how far below the best fit an arm may still be the best, and the width by
// which the arms' shares are set_.
constexpr double kContendingErrors = 3, kBarErrors = 1;

// The fit is one Newton step from the anchor. Up to this change of a predictor it is right to about
// half the square, and the Hessians to that share.
constexpr double kMostAnchorDrift = 0.05;
constexpr int kMostAnchorSteps = 4;
// P is summed afresh before the rounding of what was taken out of it could show.
constexpr double kMostRemoved = 1e3;
// Keeps a narrowing invertible.
constexpr double kLeastRho = 1e-9;

double squared_reach(const Space& space) {
  double half_diagonal = 0;
  Vector axis = Vector::Zero(space.dim());
  for (Index j = 0; j < space.dim(); ++j) {
    axis[j] = 1;
    half_diagonal += square(space.enclose(view(axis)).width() / 2);
    axis[j] = 0;
  }
  return std::min(half_diagonal, square(space.radius()));
}

}  // namespace

PendingRows::PendingRows(std::shared_ptr<ConfidenceSet> set, const PendingRows* earlier)
    : owner_(std::move(set)),
      set_(*owner_),
      ridge_(double(set_.dim()) / squared_reach(set_.space())),
      tilt_(-ridge_ * set_.space().interior()),
      anchor_(set_.dim()),
      learned_(set_.dim()),
      hessian_(Matrix::Zero(set_.dim(), set_.dim())),
      with_pending_(set_.dim()) {
  anchor_.move_to(set_.space().interior());
  if (earlier) rows_ = earlier->rows_;
}

void PendingRows::add(const VectorView& x, double exposure) { rows_.push_back({x, exposure}); }

void PendingRows::remove_oldest() {
  if (counted_ > 0) {
    const Row& row = rows_.front();
    add_outer_product(hessian_, view(row.x), -row.curvature);
    removed_ += row.curvature * row.x.squaredNorm();
    --counted_;
    is_factored_ = false;
    if (!(removed_ <= kMostRemoved * (ridge_ + hessian_.diagonal().minCoeff()))) forget_sums();
  }
  rows_.pop_front();
}

void PendingRows::clear() {
  rows_.clear();
  forget_sums();
}

void PendingRows::forget_sums() {
  hessian_.setZero();
  counted_ = 0;
  removed_ = 0;
  is_factored_ = false;
}

void PendingRows::move_anchor(const Vector& theta) {
  anchor_.move_to(theta);
  fitted_rows_ = -1;
  forget_sums();
}

// Sets the fit and A. Returns the drift, which is infinite if the anchor is of no use.
double PendingRows::step_from_anchor() {
  const Likelihood& rows = set_.likelihood();
  rows.catch_up(anchor_);
  if (!anchor_.finite()) return kInfinity;
  learned_.reset(anchor_.hessian, ridge_);
  gradient_ = anchor_.gradient + ridge_ * anchor_.theta + tilt_;
  const Vector& newton = learned_.solve(view(gradient_));
  fit_ = anchor_.theta - newton;
  if (!fit_.allFinite()) return kInfinity;
  return rows.family().self_concordance().value_or(1) * rows.largest_change(newton);
}

void PendingRows::refit() {
  const Likelihood& rows = set_.likelihood();
  const bool whole_line = rows.family().whole_line();
  double drift = whole_line ? step_from_anchor() : kInfinity;
  for (int steps = 0; steps < kMostAnchorSteps && drift > kMostAnchorDrift && drift < 1; ++steps) {
    move_anchor(fit_);
    drift = step_from_anchor();
  }
  if (drift > kMostAnchorDrift) {
    const Space domain = whole_line ? whole_space(set_.dim()) : set_.space();
    move_anchor(fit_ridge(rows, domain, ridge_, &tilt_).theta);
    step_from_anchor();
    if (!whole_line) fit_ = anchor_.theta;
  }
  fitted_rows_ = rows.rows_seen();
  is_factored_ = false;
}

void PendingRows::count_rows() {
  const Family& family = set_.family();
  for (; counted_ < rows_.size(); ++counted_) {
    poll_interrupt(hessian_.size() + 100);
    Row& row = rows_[counted_];
    const double z = row.x.dot(anchor_.theta), response = row.exposure * family.mean(z);
    const double curvature =
        family.row_loss(z, row.exposure, response).second / family.dispersion();
    row.curvature = curvature <= kMaxMagnitude ? curvature : kMaxMagnitude;
    add_outer_product(hessian_, view(row.x), row.curvature);
    is_factored_ = false;
  }
}

void PendingRows::refresh() {
  if (fitted_rows_ != set_.likelihood().rows_seen()) refit();
  count_rows();
  if (!is_factored_) with_pending_.reset(learned_.matrix() + hessian_);
  is_factored_ = true;
}

Narrowing PendingRows::narrowing(const VectorView& x) {
  const double variance = learned_.leverage(x), fit = x.dot(fit_);
  if (!(variance < kInfinity && std::isfinite(fit))) return {0, 1};
  const double rho = rows_.empty() ? 1 : std::sqrt(with_pending_.leverage(x) / variance);
  return {fit, rho < 1 ? std::max(rho, kLeastRho) : 1, std::sqrt(variance)};
}

void shrink_gaps(std::vector<Narrowing>& arms) {
  double best_fit = -kInfinity, bar = -kInfinity, kept = kLeastRho;
  for (const Narrowing& arm : arms) {
    best_fit = std::max(best_fit, arm.fit);
    bar = std::max(bar, arm.fit + kBarErrors * arm.error);
  }
  const auto contends = [&](const Narrowing& arm) {
    return arm.fit + kContendingErrors * arm.error >= best_fit;
  };
  for (const Narrowing& arm : arms) {
    if (!contends(arm)) continue;
    const double reach = bar > arm.fit ? kBarErrors * arm.error / (bar - arm.fit) : 1;
    kept = std::max(kept, arm.rho * std::min(reach, 1.0));
  }
  for (Narrowing& arm : arms) {
    if (!contends(arm)) arm.rho *= kept;
    arm.kept = kept;
  }
}

}  // namespace anyglm
