// A search for the maximiser of x.theta that passes over the rows for gradients alone, the first
// of them in single precision. Secant updates of the Hessian at the MLE choose the points. No bound
// rests on them: a caller certifies a point once a pass in double precision has read it.
#pragma once

#include "anyglm/solve/local_model.hpp"

namespace anyglm {

// Sets the Hessian at `end` from the gradients at both ends of a long step. False if it changes too
// much for that.
bool guess_hessian(const Expansion<kAnyDim>& start, Expansion<kAnyDim>& end);

class SecantSearch {
 public:
  using Point = Expansion<kAnyDim>;

  // `first` is the step from `centre` to `target`, and `accuracy` the relative distance from the
  // maximiser at which a point is worth certifying. `x` and `centre` outlive the search.
  SecantSearch(const Space& space, const Likelihood& likelihood, const Point& centre,
               const Vector& x, double level, ModelStep<kAnyDim> first, const Vector& target,
               double accuracy);

  // What a pass should fill next.
  ExpansionRef request() { return point_.ref(); }

  // After that pass, finds the next step. False if the search has lost its way.
  bool absorb();
  const Point& point() const { return point_; }
  const ModelStep<kAnyDim>& step() const { return step_; }
  const Vector& target() const { return target_; }

  // Moves to the end of that step. False once the passes are used up.
  bool advance();

 private:
  const Vector& x_;
  double level_, accuracy_;
  Point point_, last_;  // each with its guessed Hessian
  LocalModel<kAnyDim> model_;
  ModelStep<kAnyDim> step_;
  Vector target_;
  double depth_, error_ = 1, rate_ = 1;
  int passes_ = 0;
};

}  // namespace anyglm
