// Bounds on max_s |x_s.y| over some rows. Beside the rows' norms and their columns' scales, it uses
//
//   |x.y| <= ||x||_(M^-1) ||y||_M,
//
// where M is about the Hessian, since a step to the set's boundary has about one length in M
// whatever its direction. The first factor is the row's leverage here.
#pragma once

#include "anyglm/lazy/outer_ellipsoid.hpp"

namespace anyglm {

class RowReach {
 public:
  // M is diagonal in the ellipsoid's present basis.
  explicit RowReach(const OuterEllipsoid<kAnyDim>& outer)
      : rotation_(outer.inverse_basis()),
        roots_(outer.curvatures().cwiseSqrt()),
        scales_(Vector::Zero(roots_.size())) {}

  double leverage(const Vector& x) {
    multiply(rotation_, x, rotated_);
    return rotated_.cwiseQuotient(roots_).norm();
  }

  double length(const Vector& y) {
    multiply(rotation_, y, rotated_);
    return rotated_.cwiseProduct(roots_).norm();
  }

  void include(const Vector& x, double leverage) {
    leverage_ = std::max(leverage_, leverage + margin::kLostLength);
    norm_ = std::max(norm_, x.norm() + margin::kLostLength);
    scales_ = scales_.cwiseMax(x.cwiseAbs());
  }

  // At least sum_j |x_sj y_j|.
  double spread(const Vector& y) const { return scales_.dot(y.cwiseAbs()); }

  double largest_change(const Vector& y) {
    const double plain = norm_ * y.norm();
    const double by_leverage =
        leverage_ * (length(y) + margin::kLostLength) + 2 * margin::kRotation * plain;
    return std::min({plain, spread(y), by_leverage}) * (1 + 2 * margin::kAnyDot);
  }

 private:
  Matrix rotation_;
  Vector roots_, scales_, rotated_;
  double leverage_ = 0, norm_ = 0;
};

}  // namespace anyglm
