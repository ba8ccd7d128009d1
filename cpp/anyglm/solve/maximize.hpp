// max x.theta subject to L(theta) <= U and theta in the space, solved from the MLE to a certified
// gap. The result depends on the stored rows alone.
#pragma once

#include "anyglm/solve/level.hpp"
#include "anyglm/solve/mle.hpp"

namespace anyglm {

inline constexpr double kDefaultTolerance = 1e-6;

struct Maximum {
  Vector theta;      // in the set
  Bracket value;     // from x.theta to a certified bound on the optimum
  bool converged;    // value.width() <= tolerance max(1, |value|)
  bool on_boundary;  // a larger space would give a noticeably larger value

  // The width of `value`, such that value.lower + gap() does not round below the bound.
  double gap() const {
    const double width = value.width();
    return value.lower + width < value.upper ? std::nextafter(width, kInfinity) : width;
  }
};

Maximum maximize_over_sublevel(const Likelihood& likelihood, const Space& space, const Fit& fit,
                               Level level, const VectorView& x, double tolerance);

// The upper end of that value for each row of `xs`, to the bit. The rows share their passes.
void bound_over_sublevel(const Likelihood& likelihood, const Space& space, const Fit& fit,
                         Level level, const RowsView& xs, double tolerance, double* out);

// `maximize_over_sublevel` for an exactly quadratic function, given by its expansion at its
// minimiser.
Maximum maximize_over_quadratic(const Space& space, const Expansion<kAnyDim>& centre, double level,
                                const VectorView& x, double tolerance);

}  // namespace anyglm
