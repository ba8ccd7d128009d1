// What a source says of the loss at one parameter p: a value, and a plane below the loss,
//
//   L(p) <= ceiling,    L(theta) >= floor + slope.(theta - p) - slope_error ||theta - p||.
#pragma once

#include "anyglm/common/types.hpp"

namespace anyglm {

struct Reading {
  double floor, ceiling, slope_error;
  Vector slope;

  // Estimates of L(p) and of its gradient, for choosing the next point.
  double loss;
  bool slope_is_gradient;
  Vector gradient;
};

}  // namespace anyglm
