// The same problem in coordinates turned so that the rows span the leading axes.
//
// Rounding errors are bounded column by column. Where large columns are collinear, those bounds
// swamp the directions that the data leave free. After the turn such a direction is a column of its
// own, with its own tiny scale. The rows are summed in extended precision, if they are few. The
// exact solvers fall back on this when a bracket stays wide.
#pragma once

#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

class AlignedProblem {
 public:
  AlignedProblem(const Likelihood& likelihood, const Space& space);

  const Likelihood& likelihood() const { return likelihood_; }
  // The original rows in extended precision, to check points that are turned back.
  const Likelihood& unturned() const { return unturned_; }
  // It holds the image of the original space, with a margin for rounding.
  const Space& space() const { return space_; }

  // Q'x, with each entry right to its last digit.
  Vector turn(const VectorView& x) const;
  // Q theta, which may need pulling inside the original space.
  Vector turn_back(const Vector& theta) const { return rotation_ * theta; }

 private:
  Matrix rotation_;  // Q
  Likelihood likelihood_, unturned_;
  Space space_;
};

}  // namespace anyglm
