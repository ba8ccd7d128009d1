// The normal prior of a running fit. Its precision is diag(ridge) + c c'.
//
// In a bounded space it is spread over the space, about its middle. Without a bound it is made from
// the columns seen so far, so that their units and origins do not matter: the predictor of the
// average row has variance 9, and the difference of a typical row from that has variance 16. Each
// column takes part on the scale sqrt(sd x range), between that of a common and of a rare value.
#pragma once

#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

// The mean, spread and range of each column.
struct Columns {
  explicit Columns(Index dim) : table(Matrix::Zero(dim, 4)) {}

  void add(const VectorView& x);
  void archive(Archive& archive);

  enum { kMean, kSquares, kLeast, kMost };
  Matrix table;
  Index rows = 0;
};

class FitPrior {
 public:
  explicit FitPrior(const Space& space);

  const Vector& mean() const { return space_->interior(); }
  const Vector& ridge() const { return ridge_; }
  Matrix precision() const;
  // Adds the gradient of the penalty at theta, and returns the penalty.
  double penalize(const Vector& theta, Vector& gradient) const;

  // A parameter that fills the space lies mostly along the directions that the rows resolve, so
  // each of those gets a larger variance while they are few. For a bounded space.
  void spread_over(double resolved);
  // For the unbounded space.
  void scale_to(const Columns& columns);
  // There a Gaussian response has units of its own, and needs no prior to keep its fit finite.
  void flatten(const Likelihood& rows, double dispersion);

  // A column that has never varied has no scale. This takes such columns' changes out of x, and
  // returns the variance that they stand for, which is 0 if there is none.
  bool has_still_columns() const { return has_still_; }
  double remove_novelty(Vector& x) const;
  // Adds to V x the part that this variance stands for, shared equally among the changes.
  void add_novelty(const Vector& changes, double variance, Vector& image) const;

  void archive(Archive& archive);

 private:
  void find_still_columns();

  const Space* space_;
  Vector ridge_, centre_;  // the second is the average row, or 0
  Vector still_;           // 1 for each column that has never varied
  double variety_ = 0;     // the mean squared length of the centred and scaled rows
  bool has_still_ = false;
  Index intercept_ = -1;  // the first still column that is not 0
};

}  // namespace anyglm
