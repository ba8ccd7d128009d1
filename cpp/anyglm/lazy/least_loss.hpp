// Keeps an expansion point near the MLE as rows arrive. It brackets the least loss after a pass
// over the new rows alone, and makes a full pass only when asked for a narrower bracket.
#pragma once

#include "anyglm/lazy/tuning.hpp"
#include "anyglm/solve/descent.hpp"

namespace anyglm {

template <int D>
class LeastLoss {
 public:
  LeastLoss(const Likelihood& likelihood, const Space& space);

  // Takes in the new rows, and brackets the least loss from where the point stands.
  void update();

  // Takes one Newton step. False if that no longer helps.
  bool improve();

  // Steps until the model expects to lower the loss by at most `enough`.
  void converge(double enough);

  const Bracket& bracket() const { return bracket_; }
  const Expansion<D>& point() const { return point_; }
  LocalModel<D>& model() { return descent_.model(); }
  double tau() const { return descent_.step().tau; }

  // A point of the space with a loss of at most bracket().upper.
  const Vec<D>& best() const { return target_is_best_ ? descent_.target() : point_.theta; }

  // The model's minimiser, and how far the MLE can be from it.
  const Vec<D>& estimate() const { return descent_.target(); }
  typename LocalModel<D>::Distance distance() {
    return model().distance_to_mle(descent_.step(), estimate());
  }

 private:
  void catch_up();
  void certify();

  const Likelihood& likelihood_;
  const Space& space_;
  Expansion<D> point_;
  Descent<D> descent_;
  Index rows_ = -1;  // behind the bracket
  Bracket bracket_;
  double expected_ = 0;
  bool target_is_best_ = false;
};

}  // namespace anyglm
