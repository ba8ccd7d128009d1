// An ellipsoid that holds the joint set {theta in the space : L(theta) <= level}.
//
// If an ellipsoid holds the set, it bounds each |x_s.D| for D = theta - mle, so each row has a
// least curvature there. Their sum H- gives L(theta) >= L(mle) + grad.D + D'H-D / 2 on the set, and
// with a multiple of ||theta||^2 <= S^2 that is a new ellipsoid. The first one is the space's ball.
#pragma once

#include "anyglm/focused/response_law.hpp"
#include "anyglm/focused/row_log.hpp"
#include "anyglm/focused/whitener.hpp"
#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

// The rows in both of their forms, and what is known of their law.
struct Evidence {
  const RowLog& rows;
  const ResponseLaw& law;
  const Likelihood& likelihood;
  const Space& space;

  const Family& family() const { return likelihood.family(); }

  // At least sum_j |x_sj theta_j| for every row.
  double predictor_size(const Vector& theta) const {
    return likelihood.column_scales().dot(theta.cwiseAbs());
  }

  // The relative error of one row's mu' at theta, or of a closed form in it.
  double row_rounding(const Vector& theta) const {
    return margin::kClosedForm +
           likelihood.concordance() * margin::dot(rows.dim()) * predictor_size(theta);
  }
};

// {centre + W'u : ||u|| <= radius}
struct Enclosure {
  Vector centre;
  Whitener whitener;
  double radius;

  // The relative error of a vector W x.
  double rounding() const { return 4 * margin::dot(centre.size()) * whitener.condition; }

  // For each coordinate, at least its largest distance from theta's.
  Vector distances_from(const Vector& theta) const;

  // At most the least value of x.(theta' - theta) over the theta' inside.
  double least_change(const Vector& x, const Vector& theta) const;
};

// `mle` has its Hessian. The level is less the likelihood's offset.
Enclosure enclose_joint_set(const Evidence& evidence, const Expansion<kAnyDim>& mle, double level);

}  // namespace anyglm
