#include "anyglm/betting/linear_guess.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "anyglm/betting/recent_mean.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {

LinearGuess::LinearGuess(const CovariateLevels& levels) : levels_(levels), first_columns_{0} {
  for (const Index count : levels)
    first_columns_.push_back(first_columns_.back() + std::clamp<Index>(count, 1, kMaxStoredRows));
  const Index d = first_columns_.back();
  if (d > kMaxDim) {
    fail("an experiment takes at most ", kMaxDim,
         " covariates, where each level of a categorical one counts as one; got ", d);
  }
  mean_ = recent_mean_ = Vector::Zero(d + 1);
  scatter_ = Matrix::Zero(d + 1, d + 1);
  slopes_ = Vector::Zero(d);
}

LinearGuess::Entry LinearGuess::entry(const ExperimentRows& rows, Index i,
                                      std::size_t covariate) const {
  const Index first = first_columns_[covariate];
  const double cell = rows.covariates(i, Index(covariate));
  if (levels_[covariate] > 0) return {first + Index(cell), 1};
  return {first, rows.grouped ? 0 : cell};
}

double LinearGuess::operator()(const ExperimentRows& rows, Index i) const {
  double guess = intercept_;
  for (std::size_t j = 0; j < levels_.size(); ++j) {
    const auto [column, value] = entry(rows, i, j);
    guess += slopes_[column] * value;
  }
  return std::isfinite(guess) ? std::clamp(guess, 0.0, 1.0) : 0.5;
}

// The rows' products are added about an origin that keeps a level's indicators sparse and a large
// number accurate. One update of rank two then moves them to the common mean.
void LinearGuess::learn(const ExperimentRows& rows, Index begin, Index end,
                        const UnitScale& scale) {
  const Index size = mean_.size();
  Vector origin = Vector::Zero(size), sum = origin;
  for (std::size_t j = 0; j < levels_.size(); ++j) {
    if (levels_[j] == 0) origin[first_columns_[j]] = entry(rows, begin, j).value;
  }
  std::vector<Entry> row(levels_.size() + 1);
  double units = 0;
  for (Index i = begin; i < end; ++i) {
    const double w = rows.units[i];
    if (w == 0) continue;
    for (std::size_t j = 0; j < levels_.size(); ++j) row[j] = entry(rows, i, j);
    row.back() = {size - 1, scale.to_unit(rows.totals[i], w) / w};
    for (Entry& each : row) each.value -= origin[each.column];
    for (auto a = row.begin(); a != row.end(); ++a) {
      sum[a->column] += w * a->value;
      for (auto b = a; b != row.end(); ++b)
        scatter_(b->column, a->column) += w * a->value * b->value;
    }
    units += w;
    poll_interrupt(Index(row.size() * row.size()));
  }
  if (units == 0) return;
  const Vector centre = origin + sum / units, step = centre - mean_;
  const double share = units / (units_ + units);
  for (Index j = 0; j < size; ++j) {
    scatter_.col(j).tail(size - j) +=
        units_ * share * step[j] * step.tail(size - j) - sum[j] / units * sum.tail(size - j);
  }
  recent_mean_ += share_of_recent_mean(units_, units) * (centre - recent_mean_);
  mean_ += share * step;
  units_ += units;
  poll_interrupt(size * size);

  constexpr double kRefitGrowth = 0.1, kRefitUnits = 200;
  if (units_ - fitted_units_ >= std::min(kRefitGrowth * fitted_units_, kRefitUnits)) refit();
}

void LinearGuess::refit() {
  const Index d = slopes_.size();
  Matrix system = scatter_.topLeftCorner(d, d);
  // A ridge worth d units, in each column's own scale.
  const double ridge = std::max(double(d) / units_, std::sqrt(kEpsilon));
  for (Index j = 0; j < d; ++j) system(j, j) = system(j, j) > 0 ? system(j, j) * (1 + ridge) : 1;
  const Eigen::LLT<Matrix> factor(system);
  if (factor.info() == Eigen::Success) {
    const Vector slopes = factor.solve(Vector(scatter_.row(d).head(d)));
    if (slopes.allFinite()) slopes_ = slopes;
  }
  intercept_ = recent_mean_[d] - slopes_.dot(recent_mean_.head(d));
  fitted_units_ = units_;
}

void LinearGuess::archive(Archive& archive) {
  archive.field("guess.mean", mean_);
  archive.field("guess.recent_mean", recent_mean_);
  archive.field("guess.scatter", scatter_);
  archive.field("guess.units", units_);
  archive.field("guess.slopes", slopes_);
  archive.field("guess.intercept", intercept_);
  if (archive.reading() && !archive.has("guess.fitted_units")) {
    fitted_units_ = units_;
  } else {
    archive.field("guess.fitted_units", fitted_units_);
  }
}

}  // namespace anyglm
