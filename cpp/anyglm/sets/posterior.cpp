#include "anyglm/sets/posterior.hpp"

namespace anyglm {
namespace {

// An early fit is due when it would lower the bound by about this much for each dimension,
constexpr double kGainPerDim = 0.08;
// and one from scratch by this share of KL(P || Q), which is most of the squared radius.
constexpr double kGainPerDivergence = 0.05;
constexpr double kLargeGain = 10;  // times that

// A chain of fits goes on after each tenth more rows. Its early fits stop at this many row visits a
// row, so that data the model fits badly cost O(n).
constexpr double kChainGrowth = 0.1;
constexpr double kWorkPerRow = 60, kFreeWork = 1e5;
constexpr double kNearLeverage = 30;

}  // namespace

Posterior::Posterior(const Likelihood& likelihood, const Prior& prior)
    : likelihood_(likelihood),
      prior_(prior),
      schedule_(likelihood.dim()),
      mean_(Vector::Zero(likelihood.dim())),
      precision_(Matrix::Identity(mean_.size(), mean_.size()) / prior.variance()),
      root_(Matrix::Identity(mean_.size(), mean_.size()) * std::sqrt(prior.variance())),
      next_fit_(likelihood.rows_seen() > 0 ? likelihood.rows_seen() : schedule_.chain_end()),
      drift_(mean_),
      padded_scales_(mean_),
      whitened_(mean_) {}

void Posterior::follow_last_row() {
  if (likelihood_.rows_seen() >= next_fit_) return;
  if (rows_ < likelihood_.rows_seen()) {
    add_last_row();
    if (rows_ < schedule_.chain_end()) {
      link_due_ = wants_link();
    } else if (wants_early_fit()) {
      next_fit_ = rows_;
    }
  }
  if (!link_due_) return;
  NormalFitter fitter(likelihood_, prior_);
  adopt(fitter.improve(mean_, precision_, leverage_ < kNearLeverage));
  work_ += fitter.rows_visited();
}

void Posterior::fit_from_scratch() {
  adopt(NormalFitter(likelihood_, prior_).from_scratch());
  work_ = 0;
}

void Posterior::add_last_row() {
  if (!spread_.root || padded_scales_ != likelihood_.column_scales()) {
    padded_scales_ = likelihood_.column_scales();
    spread_ = likelihood_.spread_of(root_);
  }
  const double term = likelihood_.smoothed_last_row(mean_, spread_, drift_, leverage_);
  bound_ += term + kEpsilon * (std::abs(bound_) + std::abs(term));
  ++rows_;
}

// By about how much a fit would lower the bound.
double Posterior::expected_gain() {
  const Index dim = mean_.size();
  if (dim < kBlockedSolveFromDim) {
    whitened_.noalias() = root_.lazyProduct(drift_);
  } else {
    whitened_.noalias() = root_ * drift_;
  }
  return whitened_.squaredNorm() / 2 + square(leverage_) / (4 * double(dim));
}

bool Posterior::wants_link() {
  const double gain = expected_gain(), dim = double(mean_.size());
  const bool affordable = work_ < kWorkPerRow * double(rows_) + kFreeWork;
  return double(rows_) >= (1 + kChainGrowth) * double(rows_at_fit_) || !(bound_ + gain < 1e200) ||
         (gain > kGainPerDim * dim && (affordable || leverage_ > 10 * dim));
}

// Leverage is spent once it is fitted, so it cannot keep asking. A gain can, and has to wait.
bool Posterior::wants_early_fit() {
  const double dim = double(mean_.size());
  if (!(bound_ < 1e200 && leverage_ <= dim)) return true;
  if (!RefitSchedule::allows_urgent_fit(rows_)) return false;
  const double enough = std::max(kGainPerDim * dim, kGainPerDivergence * divergence_);
  return !(expected_gain() <= (RefitSchedule::allows_early_fit(rows_) ? 1 : kLargeGain) * enough);
}

void Posterior::adopt(NormalFit fit) {
  mean_.swap(fit.terms.theta);
  precision_.swap(fit.precision);
  root_.swap(fit.root);
  bound_ = fit.bound;
  rows_at_fit_ = likelihood_.rows_seen();
  drift_.setZero();
  leverage_ = 0;
  derive_from_fit(fit.divergence.value);
}

void Posterior::derive_from_fit(double divergence) {
  rows_ = likelihood_.rows_seen();
  // A set that an earlier release saved has followed another schedule, and may be overdue.
  next_fit_ = std::max(schedule_.next_fit(rows_at_fit_), rows_ + 1);
  divergence_ = divergence;
  link_due_ = false;
  spread_ = {};
}

void Posterior::archive(Archive& archive) {
  archive.field("posterior.mean", mean_);
  archive.field("posterior.precision", precision_);
  archive.field("posterior.root", root_);
  archive.field("posterior.bound", bound_);
  archive.field("posterior.rows_at_fit", rows_at_fit_);
  archive.field("posterior.drift", drift_);
  archive.field("posterior.leverage", leverage_);
  archive.field("posterior.work", work_);
  if (!std::isfinite(bound_)) Archive::damaged("posterior.bound");
  if (archive.reading()) derive_from_fit(prior_.divergence(mean_, root_).value);
}

}  // namespace anyglm
