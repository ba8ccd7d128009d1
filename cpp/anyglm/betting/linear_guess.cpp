#include "anyglm/betting/linear_guess.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "anyglm/betting/recent_mean.hpp"

namespace anyglm {

LinearGuess::LinearGuess(Index covariates)
    : mean_(Vector::Zero(covariates + 1)),
      recent_mean_(mean_),
      step_(mean_),
      scatter_(Matrix::Zero(covariates + 1, covariates + 1)),
      slopes_(Vector::Zero(covariates)) {}

double LinearGuess::operator()(const VectorView& x) const {
  const double guess = intercept_ + slopes_.dot(x);
  return std::isfinite(guess) ? std::clamp(guess, 0.0, 1.0) : 0.5;
}

void LinearGuess::learn(const VectorView& x, double mean, double units) {
  const Index size = mean_.size();
  step_.head(size - 1) = x;
  step_[size - 1] = mean;
  recent_mean_ += share_of_recent_mean(units_, units) * (step_ - recent_mean_);
  step_ -= mean_;
  const double share = units / (units_ + units);
  for (Index j = 0; j < size; ++j)
    scatter_.col(j).tail(size - j) += units_ * share * step_[j] * step_.tail(size - j);
  mean_ += share * step_;
  units_ += units;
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
}

void LinearGuess::archive(Archive& archive) {
  archive.field("guess.mean", mean_);
  archive.field("guess.recent_mean", recent_mean_);
  archive.field("guess.scatter", scatter_);
  archive.field("guess.units", units_);
  archive.field("guess.slopes", slopes_);
  archive.field("guess.intercept", intercept_);
}

}  // namespace anyglm
