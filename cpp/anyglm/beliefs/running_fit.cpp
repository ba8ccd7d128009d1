#include "anyglm/beliefs/running_fit.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/linalg/shifted_system.hpp"

namespace anyglm {
namespace {

constexpr double kGrowthBetweenFits = 1.1;
// A row that shrinks a variance by more than this would leave it mostly rounding.
constexpr double kMostShrinkage = 1e6;
// The square of a Newton step, in standard errors, that is the last of a fit.
constexpr double kLastFitStep = 0.01;
constexpr int kMostFitSteps = 200, kMostHalvings = 120;
// The prior and an unknown dispersion follow the fit, so without a past fit they take several.
constexpr int kFitsFromScratch = 3;

}  // namespace

RunningFit::RunningFit(const Family& family, const Space& space)
    : family_(&family),
      space_(&space),
      prior_(space),
      mean_(prior_.mean()),
      anchor_(mean_),
      image_(mean_),
      dispersion_(family.dispersion()) {
  if (!space.is_bounded() && !family.is_quadratic()) columns_.emplace(space.dim());
}

const Matrix& RunningFit::covariance() {
  if (covariance_.size() == 0) covariance_ = prior_.ridge().cwiseInverse().asDiagonal();
  return covariance_;
}

void RunningFit::multiply(const VectorView& x, Vector& image) {
  image_ = x;
  const double novelty = prior_.has_still_columns() ? prior_.remove_novelty(image_) : 0;
  if (rows_ > 0) {
    Approximation::multiply(view(image_), image);
  } else {
    image = image_.cwiseQuotient(prior_.ridge());
  }
  if (novelty > 0) prior_.add_novelty(image_ = x - image_, novelty, image);
}

double RunningFit::variance(const VectorView& x) {
  image_ = x;
  const double novelty = prior_.has_still_columns() ? prior_.remove_novelty(image_) : 0;
  if (rows_ == 0) return novelty + image_.cwiseAbs2().cwiseQuotient(prior_.ridge()).sum();
  return novelty + Approximation::variance(view(image_));
}

double RunningFit::variance_bound() {
  return rows_ == 0 || prior_.has_still_columns() ? kInfinity : covariance_.norm();
}

RunningFit::Step RunningFit::prepare(const Batch& batch, Index i) {
  if (!(batch.w(i) > 0)) return {};
  const VectorView x = batch.x(i);
  bool is_novel = false;
  if (prior_.has_still_columns()) is_novel = prior_.remove_novelty(image_ = x) > 0;
  image_.noalias() = covariance() * x;
  const double z = x.dot(mean_), q = std::max(0.0, x.dot(image_));
  RowEffect effect = solve_row(*family_, dispersion_, z, q, batch.w(i), batch.r(i));
  if (is_novel) effect.mode = std::nan("");
  return {effect, z, q};
}

// A row that has no sound update, or that gives a column its scale, waits for a refit.
void RunningFit::apply(const Step& step, const Batch& batch, Index i) noexcept {
  if (!(batch.w(i) > 0)) return;
  const bool is_sound = std::isfinite(step.effect.mode + step.q);
  if (is_sound) add_row(step.effect, step.z, step.q, image_, mean_, covariance_);
  if (std::isfinite(step.effect.curvature)) curvature_ += step.effect.curvature;
  if (columns_) columns_->add(batch.x(i));
  ++rows_, exposure_ += batch.w(i);
  is_due_ = !is_sound || step.q * step.effect.curvature > kMostShrinkage ||
            double(rows_) >= kGrowthBetweenFits * double(anchor_rows_) ||
            exposure_ >= kGrowthBetweenFits * anchor_exposure_;
}

// The owner can store the batch only as a whole, so a refit within it needs a copy of the rows.
RunningFit RunningFit::after(const Batch& batch, const Likelihood& earlier) const {
  RunningFit next = *this;
  std::optional<Likelihood> rows;
  for (Index i = 0, stored = 0; i < batch.size(); ++i) {
    if (next.is_due_) {
      if (!rows) rows.emplace(earlier);
      rows->append(batch.rows(stored, i - stored));
      stored = i;
      next.refit(*rows);
    }
    next.apply(next.prepare(batch, i), batch, i);
    poll_interrupt(100 + next.covariance_.size());
  }
  return next;
}

// The residuals' mean square, with one more that starts as large as a mean can be and fades: a few
// rows that happen to agree must not end all exploration.
double RunningFit::estimate_dispersion(const Likelihood& rows, double loss) const {
  const double largest = space_->is_bounded() ? square(space_->radius() * rows.largest_norm())
                                              : -2 * double(rows.offset()) / exposure_;
  if (!(largest > 0)) return 1;
  const double spare = double(std::max<Index>(0, rows.rows_seen() - rows.dim()));
  return (2 * std::max(0.0, loss) + largest / square(spare + 1)) / (spare + 1);
}

void RunningFit::refit(const Likelihood& rows) {
  RunningFit next = *this;
  const bool has_missed_rows = rows.rows_seen() != rows_;
  if (has_missed_rows) {
    const bool has_own_columns = !columns_ || columns_->rows == rows_;
    if (columns_ && has_own_columns) next.columns_.emplace(rows.dim());
    if (columns_) {
      const double sign = family_->mapping().sign;
      rows.for_each_row(
          [&](const Vector& x, double) { next.columns_->add(view(next.image_ = sign * x)); });
    }
    // Without the rows, these are known only roughly. They just pace the refits and the search.
    next.exposure_ = std::max(exposure_, double(rows.rows_seen()));
    next.curvature_ = kInfinity;
    next.rows_ = rows.rows_seen();
  }
  const bool is_afresh = double(next.rows_) > 2 * double(rows_);
  const int fits = is_afresh ? kFitsFromScratch : family_->known_dispersion() ? 1 : 2;
  for (int k = 0; k < fits; ++k) next.solve(rows);
  next.anchor_ = next.mean_;
  next.anchor_rows_ = next.rows_, next.anchor_exposure_ = next.exposure_;
  next.is_due_ = false;
  *this = std::move(next);
}

// Damped Newton steps. If the loss overflows even at the prior's mean, the fit stays as it is.
void RunningFit::solve(const Likelihood& rows) {
  const Index dim = rows.dim();
  if (space_->is_bounded()) {
    prior_.spread_over(std::max(0.0, double(dim) - prior_.ridge().dot(covariance().diagonal())));
  } else if (columns_) {
    prior_.scale_to(*columns_);
  } else {
    prior_.flatten(rows, dispersion_);
  }
  covariance();
  const double weight = family_->dispersion() / dispersion_;
  Expansion<kAnyDim> point(dim);
  const auto objective = [&](const Vector& theta) {
    point.move_to(theta);
    rows.catch_up(point);
    point.gradient *= weight;
    const double value = weight * point.loss + prior_.penalize(theta, point.gradient);
    return point.finite() && point.hessian.allFinite() ? value : kInfinity;
  };
  Vector theta = mean_, step;
  double value = objective(theta);
  if (!(value < kInfinity)) value = objective(theta = prior_.mean());
  if (!(value < kInfinity)) return;

  const Matrix precision = prior_.precision();
  Matrix hessian, inverse;
  DenseSystem<kAnyDim> system(dim);
  double loss = point.loss;
  for (int steps = 0; steps < kMostFitSteps; ++steps) {
    hessian = weight * point.hessian + precision;
    system.reset(hessian);
    system.shift(0);
    system.solve(point.gradient, step);
    const double fall = point.gradient.dot(step), noise = weight * point.loss_error;
    loss = point.loss;
    if (!(fall >= kLastFitStep)) {
      if (fall >= 0 && family_->whole_line()) theta -= step;
      break;
    }
    double share = 1, trial = objective(theta - step);
    for (int k = 0; k < kMostHalvings && !(trial <= value - share * fall / 8 + noise); ++k) {
      trial = objective(theta - (share /= 2) * step);
    }
    if (!(trial < value)) break;
    theta = point.theta, value = trial;
  }
  invert(hessian, inverse);
  if (!inverse.allFinite()) return;
  mean_.swap(theta), covariance_.swap(inverse);
  if (family_->known_dispersion()) return;
  const double estimate = estimate_dispersion(rows, loss);
  curvature_ = exposure_ / estimate;
  dispersion_ = estimate;
}

void RunningFit::archive(Archive& archive) {
  bool has_rows = rows_ > 0;
  archive.rare_flag("fit", has_rows);
  if (!has_rows) return;
  covariance();
  archive.field("fit.mean", mean_);
  archive.field("fit.anchor", anchor_);
  archive.field("fit.covariance", covariance_);
  archive.field("fit.dispersion", dispersion_);
  archive.field("fit.curvature", curvature_);
  archive.field("fit.rows", rows_);
  archive.field("fit.anchor_rows", anchor_rows_);
  archive.field("fit.exposure", exposure_);
  archive.field("fit.anchor_exposure", anchor_exposure_);
  archive.field("fit.is_due", is_due_);
  prior_.archive(archive);
  if (columns_) columns_->archive(archive);
}

RunningFit& StandaloneFit::fit() {
  if (fit_.is_due(rows_.rows_seen())) fit_.refit(rows_);
  return fit_;
}

void StandaloneFit::update(const Batch& batch) {
  check_batch(batch, rows_.family(), rows_.dim());
  fit().learn(batch, [&]() -> const Likelihood& { return rows_; }, [&] { rows_.append(batch); });
}

}  // namespace anyglm
