// An end of a set that need not be an interval, found by ruling out whole cells from outside.
#pragma once

#include <cmath>

namespace anyglm {

// Walks from `outer` towards `inner`, and returns the first point that is not ruled out.
// `rules_out(a, b)` may say yes only if every point from a to b is.
template <class RulesOut>
double sweep_inwards(double outer, double inner, double tolerance, RulesOut rules_out) {
  constexpr int kMostCells = 400;  // stopping early only widens the answer
  double step = inner - outer;
  bool advanced = false;
  for (int cell = 0; cell < kMostCells && outer != inner && std::abs(step) > tolerance; ++cell) {
    const double next = std::abs(step) >= std::abs(inner - outer) ? inner : outer + step;
    const bool ruled_out = rules_out(outer, next);
    if (ruled_out) outer = next;
    step *= !ruled_out ? 0.5 : advanced ? 2 : 1;
    advanced = ruled_out;
  }
  return outer;
}

}  // namespace anyglm
