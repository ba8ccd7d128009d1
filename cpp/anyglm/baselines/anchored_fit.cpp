#include "anyglm/baselines/anchored_fit.hpp"

#include "anyglm/baselines/ridge_fit.hpp"
#include "anyglm/solve/descent.hpp"

namespace anyglm {

AnchoredFit::AnchoredFit(const Likelihood& likelihood, const Space& domain, double ridge)
    : likelihood_(likelihood),
      ridge_(ridge),
      model_(domain, &likelihood, Effort::quick(1e-12)),
      step_(domain.dim()),
      anchor_(domain.dim()),
      trial_(domain.dim()),
      estimate_(Vector::Zero(domain.dim())) {}

double AnchoredFit::step_from(const Expansion<kAnyDim>& point) {
  estimate_ = point.theta;
  if (!std::isfinite(point.gradient.squaredNorm() + point.hessian.trace())) return kInfinity;
  step_.forget();  // a first guess would make the result depend on history
  model_.attach(point);
  model_.minimize(step_);
  if (!step_.step.allFinite()) return kInfinity;
  model_.destination(step_, estimate_);
  return likelihood_.family().self_concordance().value_or(1) *
         likelihood_.largest_change(step_.step);
}

const Vector& AnchoredFit::estimate() {
  if (settled_) return estimate_;
  double drift = anchored_ ? step_from(anchor_) : kInfinity;
  if (drift > kMostDrift) {
    for (int steps = 0; steps < 4 && drift > kMostDrift && drift < 1; ++steps) {
      trial_.move_to(estimate_);
      PenalizedLoss<kAnyDim>(likelihood_, ridge_).evaluate(trial_);
      drift = trial_.finite() ? step_from(trial_) : kInfinity;
    }
    if (drift > kMostDrift) {
      trial_ = fit_ridge(likelihood_, model_.space(), ridge_);
      estimate_ = trial_.theta;
    }
    std::swap(anchor_, trial_);
  }
  anchored_ = settled_ = true;
  return estimate_;
}

void AnchoredFit::append(const Batch& row, Likelihood& likelihood) {
  estimate();  // after every row, so that questions do not decide when the anchor moves
  const Family& family = likelihood.family();
  const VectorView x = row.x(0);
  const Family::RowLoss loss = family.row_loss(x.dot(anchor_.theta), row.w(0), row.r(0));
  likelihood.append(row);
  anchor_.gradient += loss.first / family.dispersion() * x;
  add_outer_product(anchor_.hessian, x, loss.second / family.dispersion());
  settled_ = false;
}

void AnchoredFit::archive(Archive& archive) {
  if (!archive.reading()) estimate();
  archive.field("fit.anchor", anchor_.theta);
  archive.field("fit.gradient", anchor_.gradient);
  archive.field("fit.hessian", anchor_.hessian);
  archive.field("fit.estimate", estimate_);
  anchored_ = settled_ = true;
}

}  // namespace anyglm
