#include "anyglm/beliefs/fit_prior.hpp"

namespace anyglm {
namespace {

constexpr double kAverageVariance = 9, kDifferenceVariance = 16;
// Of a row's curvature: it only keeps the Hessian definite.
constexpr double kFlatRidge = 1e-9;
// The prior's mean squared norm, over that of the space. A narrower one would hold back the fit of
// a parameter near the boundary.
constexpr double kSpreadOverSpace = 1.6;

}  // namespace

void Columns::add(const VectorView& x) {
  if (rows++ == 0) table.col(kLeast) = table.col(kMost) = x;
  for (Index j = 0; j < x.size(); ++j) {
    const double before = x[j] - table(j, kMean);
    table(j, kMean) += before / double(rows);
    table(j, kSquares) += before * (x[j] - table(j, kMean));
    table(j, kLeast) = std::min(table(j, kLeast), x[j]);
    table(j, kMost) = std::max(table(j, kMost), x[j]);
  }
}

void Columns::archive(Archive& archive) {
  archive.field("columns.table", table);
  archive.field("columns.rows", rows);
}

FitPrior::FitPrior(const Space& space)
    : space_(&space),
      ridge_(Vector::Ones(space.dim())),
      centre_(Vector::Zero(space.dim())),
      still_(Vector::Constant(space.dim(), !space.is_bounded())) {
  if (space.is_bounded()) spread_over(0);
  find_still_columns();
}

Matrix FitPrior::precision() const {
  Matrix precision = ridge_.asDiagonal();
  if (space_->is_bounded()) return precision;
  for (Index j = 0; j < centre_.size(); ++j)
    precision.col(j) += centre_[j] * centre_ / kAverageVariance;
  return precision;
}

double FitPrior::penalize(const Vector& theta, Vector& gradient) const {
  const double average = centre_.dot(theta);
  gradient += ridge_.cwiseProduct(theta - mean()) + average / kAverageVariance * centre_;
  return (ridge_.dot((theta - mean()).cwiseAbs2()) + square(average) / kAverageVariance) / 2;
}

void FitPrior::spread_over(double resolved) {
  const Index dim = space_->dim();
  const double directions = std::min(double(dim), 1 + resolved) / kSpreadOverSpace;
  ridge_.setConstant(directions / square(space_->radius()));
  // A box's faces are its upper limits, then its lower ones.
  for (Index j = 0; space_->is_box() && j < dim; ++j) {
    const double half = (space_->offsets()[j] + space_->offsets()[dim + j]) / 2;
    ridge_[j] = directions / (double(dim) * square(half));
  }
}

void FitPrior::scale_to(const Columns& columns) {
  centre_ = columns.table.col(Columns::kMean);
  variety_ = 0;
  for (Index j = 0; j < centre_.size(); ++j) {
    const double range = columns.table(j, Columns::kMost) - columns.table(j, Columns::kLeast);
    const double sd = std::sqrt(columns.table(j, Columns::kSquares) / double(columns.rows));
    ridge_[j] = sd * range;
    still_[j] = !(ridge_[j] > 0);
    if (!still_[j]) variety_ += sd / range;
  }
  find_still_columns();
  for (Index j = 0; j < centre_.size(); ++j) {
    const double fallback = j == intercept_ ? 0 : square(centre_[j]) > 0 ? square(centre_[j]) : 1;
    ridge_[j] = still_[j] ? fallback : ridge_[j] * variety_ / kDifferenceVariance;
  }
}

void FitPrior::flatten(const Likelihood& rows, double dispersion) {
  for (Index j = 0; j < ridge_.size(); ++j) {
    const double ridge = kFlatRidge * square(rows.column_scales()[j]) / dispersion;
    still_[j] = !(ridge > 0);
    ridge_[j] = still_[j] ? 1 : ridge;
  }
  find_still_columns();
}

void FitPrior::find_still_columns() {
  has_still_ = false, intercept_ = -1;
  for (Index j = 0; j < still_.size(); ++j) {
    if (!still_[j]) continue;
    if (intercept_ < 0 && square(centre_[j]) > 0) {
      intercept_ = j;
    } else {
      has_still_ = true;
    }
  }
}

double FitPrior::remove_novelty(Vector& x) const {
  const double multiple = intercept_ < 0 ? 0 : x[intercept_] / centre_[intercept_];
  double changed = 0;
  for (Index j = 0; j < x.size(); ++j) {
    if (!still_[j] || j == intercept_ || x[j] == multiple * centre_[j]) continue;
    x[j] = multiple * centre_[j];
    ++changed;
  }
  return changed ? kDifferenceVariance * changed / (variety_ + changed) : 0;
}

void FitPrior::add_novelty(const Vector& changes, double variance, Vector& image) const {
  const double each = variance / double((changes.array() != 0).count());
  for (Index j = 0; j < changes.size(); ++j) {
    if (changes[j] == 0) continue;
    image[j] += each / changes[j];
    if (intercept_ >= 0) image[intercept_] -= each / changes[j] * centre_[j] / centre_[intercept_];
  }
}

void FitPrior::archive(Archive& archive) {
  archive.field("prior.ridge", ridge_);
  archive.field("prior.centre", centre_);
  archive.field("prior.still", still_);
  archive.field("prior.variety", variety_);
  find_still_columns();
}

}  // namespace anyglm
