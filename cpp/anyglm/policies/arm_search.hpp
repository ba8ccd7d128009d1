// The best arm of a ball or a box, for a score h(x) = max {x.theta : theta in a convex set}. Such a
// score is convex and positively homogeneous: the best arm of a box is a corner, that of a ball is
// on its sphere, and in a cone h(sum a_i v_i) <= sum a_i h(v_i).
#pragma once

#include <optional>

#include "anyglm/policies/farthest_point.hpp"
#include "anyglm/solve/maximize.hpp"

namespace anyglm {

// A box of at most this dimension has all its corners compared.
inline constexpr Index kMaxEnumeratedDim = 10;

// What the searches need to know of a score.
class SupportFunction {
 public:
  virtual ~SupportFunction() = default;

  virtual Maximum maximize(const VectorView& x) = 0;
  // The arm with the largest score, to half the tolerance.
  virtual Index select(const RowsView& arms) = 0;
  virtual double tolerance() const = 0;

  // A point of the set, and the space that holds the set, if one does.
  virtual const Vector& centre() = 0;
  virtual const Space* space() const = 0;
  virtual bool is_point() const = 0;

  // The set without the faces of its space, if it has that form.
  virtual std::optional<Region> region() = 0;

  // The rows behind the score, if it has some and `covers` can say whether its set holds a point.
  virtual const Likelihood* rows() { return nullptr; }
  virtual bool covers(const VectorView&) { return false; }
};

struct FoundArm {
  Vector arm;
  double ceiling;  // no arm scores more
};

// Refuses a space that is neither a ball nor a box, or of the wrong dimension.
void check_arm_space(const Space& arms, Index dim);

// The ceiling may be left infinite unless `bounded`. The arm does not depend on that.
FoundArm search_arms(SupportFunction& score, const Space& arms, bool bounded);

}  // namespace anyglm
