#include "anyglm/beliefs/pending_rows.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

// In standard errors: how far below the best fit an arm may still be the best, and the width by
// which the arms' shares are set_.
constexpr double kContendingErrors = 3, kBarErrors = 1;

// P is summed afresh before the rounding of what was taken out of it could show.
constexpr double kMostRemoved = 1e3;
// Keeps a narrowing invertible.
constexpr double kLeastRho = 1e-9;

}  // namespace

void PendingRows::add_to_hessian(const Row& row, double sign) {
  for (Index j = 0; j < row.x.size(); ++j)
    hessian_.col(j) += sign * row.curvature * (row.x[j] * row.x);
  is_factored_ = false;
}

void PendingRows::remove_oldest() {
  if (counted_ > 0) {
    const Row& row = rows_.front();
    add_to_hessian(row, -1);
    removed_ += row.curvature * row.x.squaredNorm();
    --counted_;
    if (!(removed_ <= kMostRemoved * least_diagonal_)) forget_sums();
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

void PendingRows::refresh(const Family& family, RunningFit& fit, Approximation& guess) {
  guess_ = &guess;
  if (rows_.empty()) return;
  const Index dim = fit.anchor().size();
  if (dispersion_ != fit.dispersion() || anchor_ != fit.anchor()) {
    dispersion_ = 0;
    anchor_ = fit.anchor();
    hessian_.resize(dim, dim);
    forget_sums();
    system_.emplace(dim);
    dispersion_ = fit.dispersion();
  }
  for (; counted_ < rows_.size(); ++counted_) {
    poll_interrupt(hessian_.size() + 100);
    Row& row = rows_[counted_];
    const double z = row.x.dot(anchor_), response = row.exposure * family.mean(z);
    const double curvature = family.row_loss(z, row.exposure, response).second / dispersion_;
    row.curvature = curvature <= kMaxMagnitude ? curvature : kMaxMagnitude;
    add_to_hessian(row, 1);
  }
  if (covariance_.size() == 0 || covariance_ != guess.covariance()) {
    is_factored_ = false;
    covariance_.resize(0, 0);
    invert(guess.covariance(), precision_);
    covariance_ = guess.covariance();
  }
  if (is_factored_) return;
  total_ = precision_ + hessian_;
  least_diagonal_ = total_.diagonal().minCoeff();
  system_->reset(total_);
  system_->shift(0);
  is_factored_ = true;
}

void PendingRows::multiply(const VectorView& x, Vector& image) {
  if (rows_.empty()) return guess_->multiply(x, image);
  system_->solve(input_ = x, image);
}

Narrowing PendingRows::narrowing(const VectorView& x) {
  const double variance = guess_->variance(x), fit = x.dot(guess_->mean());
  if (!(variance < kInfinity && std::isfinite(fit))) return {0, 1};
  double rho = 1;
  if (!rows_.empty()) {
    multiply(x, image_);
    rho = std::sqrt(std::max(0.0, x.dot(image_)) / guess_->Approximation::variance(x));
  }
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
