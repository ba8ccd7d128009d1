// Rows that vary more than independent units could, as when each row is one user's many views.
#pragma once

#include "anyglm/signs/sign.hpp"

namespace anyglm {

// A sum of squared residuals, with the mean and the variance that it has if all is well.
struct Dispersion {
  double observed = 0, expected = 0, variance = 0;

  void operator+=(const Dispersion& other);
  // observed / expected if that is large and has at least this z score, and otherwise 0.
  double excess(double least_score = kBeyondChance) const;
};

// Values x that should share one mean, each with the variance v / w. The residuals are
// w (x - mean), so that a heavy row counts for as much as it does in a total.
class Scatter {
 public:
  void add(double x, double w, double v);
  Dispersion dispersion() const;

 private:
  double w_ = 0, wx_ = 0, ww_ = 0, wwx_ = 0, wwxx_ = 0, wv_ = 0, wwv_ = 0, variance_ = 0;
};

// Pearson's statistic for a model with `dim` coefficients. A residual's excess kurtosis is at most
// `kurtosis` over its variance.
Dispersion pearson(const VectorView& residuals, const VectorView& variances, double kurtosis,
                   Index dim);

}  // namespace anyglm
