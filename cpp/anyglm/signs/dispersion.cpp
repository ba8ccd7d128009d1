#include "anyglm/signs/dispersion.hpp"

#include <algorithm>

namespace anyglm {

void Dispersion::operator+=(const Dispersion& other) {
  observed += other.observed, expected += other.expected, variance += other.variance;
}

double Dispersion::excess(double least_score) const {
  constexpr double kLeastRatio = 1.3;  // the slack of an anytime bound covers less than this
  if (!(expected > 0)) return 0;
  const double ratio = observed / expected;
  const double score = chi_square_score(ratio, std::sqrt(variance) / expected);
  return ratio > kLeastRatio && score > least_score ? ratio : 0;
}

void Scatter::add(double x, double w, double v) {
  w_ += w, wx_ += w * x;
  ww_ += w * w, wwx_ += w * w * x, wwxx_ += square(w * x);
  wv_ += w * v, wwv_ += w * w * v;
  variance_ += (2 * w * v + 1) * w * v;
}

Dispersion Scatter::dispersion() const {
  if (!(wv_ > 0) || ww_ >= square(w_)) return {};
  const double mean = wx_ / w_, expected = wv_ - 2 * wwv_ / w_ + ww_ * wv_ / square(w_);
  return {std::max(0.0, wwxx_ - 2 * mean * wwx_ + square(mean) * ww_), expected,
          variance_ * expected / wv_};
}

Dispersion pearson(const VectorView& residuals, const VectorView& variances, double kurtosis,
                   Index dim) {
  const Index n = residuals.size();
  Dispersion sum;
  if (n <= dim) return sum;
  // The floor keeps one event in a row that expects next to none from deciding alone.
  const double floor = variances.mean() / 10, unfitted = double(n - dim) / double(n);
  for (Index i = 0; i < n; ++i) {
    const double v = variances[i], unit = std::max(v, floor);
    sum += {square(residuals[i]) / unit, unfitted * v / unit,
            unfitted * (2 * v + kurtosis) * v / square(unit)};
  }
  return sum;
}

}  // namespace anyglm
