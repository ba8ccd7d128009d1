// A prediction of a response in [0, 1] from a unit's covariates, by ridge regression on earlier
// units. A poor prediction costs width, never validity. Each level of a covariate has a
// coefficient, but a row costs only as much as its few nonzeros.
#pragma once

#include "anyglm/betting/experiment_rows.hpp"
#include "anyglm/betting/unit_scale.hpp"
#include "anyglm/common/archive.hpp"

namespace anyglm {

class LinearGuess {
 public:
  explicit LinearGuess(const CovariateLevels& levels);

  double operator()(const ExperimentRows& rows, Index i) const;

  // Takes these rows. The prediction changes once the units have grown enough.
  void learn(const ExperimentRows& rows, Index begin, Index end, const UnitScale& scale);

  // The units behind the prediction. While this stays the same, so does the prediction.
  double fitted_units() const { return fitted_units_; }
  void archive(Archive& archive);

 private:
  struct Entry {
    Index column;
    double value;
  };
  Entry entry(const ExperimentRows& rows, Index i, std::size_t covariate) const;
  void refit();

  CovariateLevels levels_;
  std::vector<Index> first_columns_;  // of each covariate, and then of the response

  // These hold the coefficients' columns, then the response.
  Vector mean_, recent_mean_;
  Matrix scatter_;  // its lower triangle
  double units_ = 0, fitted_units_ = 0;

  Vector slopes_;
  double intercept_ = 0;
};

}  // namespace anyglm
