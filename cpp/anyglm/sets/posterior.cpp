#include "anyglm/sets/posterior.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/solve/descent.hpp"

namespace anyglm {
namespace {

constexpr double kGrowth = 0.1;
// An early refit is due when it would lower the bound by about this much for each dimension.
constexpr double kGainPerDim = 0.08;
// Early refits stop at this many row visits a row, so that data the model fits badly cost O(n).
constexpr double kWorkPerRow = 60, kFreeWork = 1e5;
constexpr double kNegligibleGain = 0.01;

}  // namespace

struct Posterior::Candidate {
  Expansion<kAnyDim> terms;  // at the mean
  Matrix precision, root;
  double bound = kInfinity;

  Candidate(const Vector& mean, Matrix inverse_covariance)
      : terms(mean.size()), precision(std::move(inverse_covariance)) {
    terms.theta = mean;
  }
};

Posterior::Posterior(const Likelihood& likelihood, double prior_variance)
    : likelihood_(likelihood),
      variance_(prior_variance),
      mean_(Vector::Zero(likelihood.dim())),
      precision_(Matrix::Identity(mean_.size(), mean_.size()) / variance_),
      root_(Matrix::Identity(mean_.size(), mean_.size()) * std::sqrt(variance_)),
      drift_(mean_),
      padded_scales_(mean_) {}

void Posterior::add_last_row() {
  if (!spread_.root || padded_scales_ != likelihood_.column_scales()) {
    padded_scales_ = likelihood_.column_scales();
    spread_ = likelihood_.spread_of(root_);
  }
  const double term = likelihood_.smoothed_last_row(mean_, spread_, drift_, leverage_);
  bound_ += term + kEpsilon * (std::abs(bound_) + std::abs(term));
  ++rows_;

  const Index dim = mean_.size();
  whitened_.noalias() = root_.lazyProduct(drift_);
  const double gain = whitened_.squaredNorm() / 2 + square(leverage_) / (4 * double(dim));
  const bool affordable = work_ < kWorkPerRow * double(rows_) + kFreeWork;
  refit_due_ = double(rows_) >= (1 + kGrowth) * double(rows_at_fit_) || !(bound_ + gain < 1e200) ||
               (gain > kGainPerDim * double(dim) && (affordable || leverage_ > 10 * double(dim)));
}

void Posterior::evaluate(Candidate& candidate) {
  const Index dim = mean_.size();
  candidate.bound = kInfinity;
  if (!candidate.precision.allFinite() || !candidate.terms.theta.allFinite()) return;
  DenseSystem<kAnyDim> system(dim);
  system.reset(candidate.precision);
  system.shift(0);
  poll_interrupt(dim * candidate.precision.size());
  system.inverse_root(candidate.root);
  poll_interrupt(dim * candidate.precision.size());
  likelihood_.smoothed_loss(candidate.root, candidate.terms);
  work_ += double(likelihood_.rows_stored());

  double kl =
      (candidate.root.squaredNorm() + candidate.terms.theta.squaredNorm()) / (2 * variance_);
  double size = kl;
  for (Index j = 0; j < dim; ++j) {
    const double term = std::log(std::sqrt(variance_) / candidate.root(j, j));
    kl += term - 0.5;
    size += std::abs(term) + 1;
  }
  const double bound =
      candidate.terms.loss_bracket().upper + kl + kEpsilon * double(dim * dim + 8) * size;
  if (candidate.terms.finite() && std::isfinite(bound)) candidate.bound = bound;
}

// Natural-gradient steps: at the optimum the precision is I/v + sum 2 w dM/dq x x', and the
// gradient in a is zero. True if nothing is left to gain.
bool Posterior::descend(Candidate& best, int max_steps) {
  const Index dim = mean_.size();
  DenseSystem<kAnyDim> system(dim);
  Vector step;
  double rate = 1;
  for (int steps = 0; steps < max_steps && rate > 1e-9; ++steps) {
    const Vector gradient = best.terms.gradient + best.terms.theta / variance_;
    Matrix change = best.terms.hessian - best.precision;
    change.diagonal().array() += 1 / variance_;
    poll_interrupt(dim * change.size());
    const Matrix half = best.root * change;
    poll_interrupt(dim * change.size());
    const Matrix relative = half * best.root.transpose();
    poll_interrupt(dim * change.size());
    const double gain = (best.root * gradient).squaredNorm() / 2 + relative.squaredNorm() / 4;
    if (gain < kNegligibleGain) return true;

    Candidate next(best.terms.theta, best.precision + rate * change);
    system.reset(next.precision);
    system.shift(0);
    system.solve(gradient, step);
    next.terms.theta -= rate * step;
    evaluate(next);
    if (next.bound < best.bound) {
      const bool level = best.bound - next.bound < kNegligibleGain * rate / 4;
      best = std::move(next);
      if (level) return true;
      rate = std::min(1.0, 1.5 * rate);
    } else if (gain * rate < kNegligibleGain) {
      return true;  // at a kink of M, or at the level of rounding
    } else {
      rate /= 3;
    }
  }
  return false;
}

// The ridge estimate with its inverse Hessian, shrunk for as long as that helps. Where the data
// leave the loss flat on one side and steep on the other, the unshrunk Laplace fit is absurdly
// wide.
Posterior::Candidate Posterior::laplace_start() {
  const Index dim = mean_.size();
  const Space everywhere = Space::ball(dim, std::min(1e6 * std::sqrt(variance_), 1e30));
  Expansion<kAnyDim> mode(dim);
  Descent<kAnyDim>(everywhere, likelihood_)
      .run(PenalizedLoss<kAnyDim>(likelihood_, 1 / variance_), mode, 1e-3, 500);
  work_ += 8 * double(likelihood_.rows_stored());
  Candidate best(mode.theta, mode.hessian);
  evaluate(best);
  for (int shrinks = 0; shrinks < 200; ++shrinks) {
    const bool hopeless = !(best.bound < mode.loss + double(likelihood_.offset()) + 1e6);
    Candidate next(mode.theta, best.precision * (hopeless ? 16 : 2));
    evaluate(next);
    if (!(next.bound < best.bound) && best.bound < kInfinity) break;
    best = std::move(next);
  }
  return best;
}

void Posterior::refit() {
  const double work = work_;
  Candidate best(mean_, precision_);
  try {
    evaluate(best);
    if (!(leverage_ < 30 && best.bound < kInfinity && descend(best, 12))) {
      Candidate fresh = laplace_start();
      if (fresh.bound < best.bound) best = std::move(fresh);
      if (best.bound == kInfinity)
        throw std::overflow_error("the mixture's threshold overflows: rescale the features");
      descend(best, 60);
    }
  } catch (...) {
    work_ = work;
    throw;
  }
  mean_.swap(best.terms.theta);
  precision_.swap(best.precision);
  root_.swap(best.root);
  bound_ = best.bound;
  rows_at_fit_ = rows_;
  drift_.setZero();
  leverage_ = 0;
  refit_due_ = false;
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
  rows_ = likelihood_.rows_seen();
  spread_ = {};
}

double gaussian_mixture_bound(const Likelihood& likelihood, double prior_variance) {
  const RidgeParts parts =
      gaussian_ridge_parts(likelihood, prior_variance, Expansion<kAnyDim>(likelihood.dim()), 1e-11);
  return parts.least + parts.half_log_det + parts.log_det_error;
}

RidgeParts gaussian_ridge_parts(const Likelihood& likelihood, double prior_variance,
                                Expansion<kAnyDim> point, double enough) {
  const Index dim = likelihood.dim();
  const PenalizedLoss<kAnyDim> objective(likelihood, 1 / prior_variance);
  objective.evaluate(point);
  // Rounding may have lowered the Hessian; raising it keeps the determinant on the wide side.
  point.hessian.diagonal() *= 1 + point.hessian_error + kEpsilon * double(dim * dim);
  DenseSystem<kAnyDim> system(dim);
  system.reset(point.hessian);
  system.shift(0);
  const double log_det = system.log_determinant(),
               log_prior = double(dim) * std::log(prior_variance);

  // One Newton step is exact; more are taken only to undo its rounding.
  point.order = Order::kGradient;
  double least = point.loss_bracket().upper;
  Vector step;
  for (int steps = 0; steps < 30; ++steps) {
    system.solve(point.gradient, step);
    if (point.gradient.dot(step) < enough + point.loss_error) break;
    point.theta -= step;
    objective.evaluate(point);
    least = std::min(least, point.loss_bracket().upper);
  }
  return {least, (log_det + log_prior) / 2, 1e-13 * (std::abs(log_det) + std::abs(log_prior))};
}

}  // namespace anyglm
