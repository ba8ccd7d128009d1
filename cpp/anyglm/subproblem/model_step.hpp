// The solution of a problem on the quadratic model q(D) = grad.D + D'HD / 2 of the loss at theta0.
// With theta = theta0 + D, its multipliers satisfy
//
//   weight (grad + H D) - pull x + tau theta + A' nu = 0.
#pragma once

#include <vector>

#include "anyglm/common/types.hpp"

namespace anyglm {

template <int D>
struct ModelStep {
  Vec<D> step;
  double weight = 1;  // 0 if the space alone stops x.theta
  double pull = 0;    // 0 when minimising
  double tau = 0;     // read as a first guess by the next solve

  std::vector<Index> faces;  // those that are active; also a first guess
  Vector nu;                 // one for each of them

  explicit ModelStep(Index dim) : step(Vec<D>::Zero(dim)) {}

  void forget() {
    tau = 0;
    faces.clear();
  }
};

}  // namespace anyglm
