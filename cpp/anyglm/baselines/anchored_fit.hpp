// The minimiser of L + ridge ||theta||^2 / 2 over a domain after every row, for rivals that write
// it into their state. It is one Newton step from an anchor, which moves only once that step
// changes a predictor by kMostDrift; so its predictors are right to about kMostDrift^2 / 2, and
// most rows cost no pass. The anchor depends on the rows and their order alone, and is archived.
#pragma once

#include "anyglm/solve/local_model.hpp"

namespace anyglm {

class AnchoredFit {
 public:
  AnchoredFit(const Likelihood& likelihood, const Space& domain, double ridge);

  const Vector& estimate();

  // Appends one checked row to `likelihood`, which is the constructor's, or throws and does not.
  void append(const Batch& row, Likelihood& likelihood);

  // The likelihood is archived by its owner.
  void archive(Archive& archive);

 private:
  static constexpr double kMostDrift = 0.01;

  // Sets `estimate_` from a point. Returns the drift, which is infinite if the point is of no use.
  double step_from(const Expansion<kAnyDim>& point);

  const Likelihood& likelihood_;
  double ridge_;
  LocalModel<kAnyDim> model_;
  ModelStep<kAnyDim> step_;
  Expansion<kAnyDim> anchor_, trial_;  // only the parameter, gradient and Hessian are kept up
  Vector estimate_;
  bool anchored_ = false, settled_ = false;
};

}  // namespace anyglm
