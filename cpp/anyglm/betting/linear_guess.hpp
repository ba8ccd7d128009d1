// A prediction of a response in [0, 1] from a unit's covariates, by ridge regression on earlier
// units. A poor prediction costs width, never validity.
#pragma once

#include "anyglm/common/archive.hpp"

namespace anyglm {

class LinearGuess {
 public:
  explicit LinearGuess(Index covariates);

  double operator()(const VectorView& x) const;

  // Takes `units` responses with this mean. The guess changes at the next `refit`.
  void learn(const VectorView& x, double mean, double units);
  void refit();

  double units() const { return units_; }
  void archive(Archive& archive);

 private:
  // These hold the covariates, then the response.
  Vector mean_, recent_mean_, step_;
  Matrix scatter_;  // its lower triangle
  double units_ = 0;

  Vector slopes_;
  double intercept_ = 0;
};

}  // namespace anyglm
