// A quadratic that lies below the loss on the set, and the ellipsoid where it is at most U. With
// D = theta - c for a point c, and a matrix B <= W + tau I that is diagonal in some basis,
//
//   L(theta) >= L(c) + grad.D + D'WD / 2 + tau (||theta||^2 - S^2) / 2
//            >= L(c) + tau (||c||^2 - S^2) / 2 + (grad + tau c).D + D'BD / 2.
//
// New rows only add convex terms, so B may be stale while L(c) and grad are kept up to date.
// Vectors are in that basis, but for those of `point`.
#pragma once

#include "anyglm/lazy/ellipsoid_in_ball.hpp"
#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/linalg/multiply.hpp"

namespace anyglm {

template <int D>
struct Bowl {
  Bowl(Index dim, double radius) : point(dim, Order::kGradient), radius(radius) {}

  // Takes the diagonal of B, once the point is in place.
  template <class Diagonal>
  void shape(const Mat<D>& rotation, double multiplier, const Diagonal& diagonal) {
    tau = multiplier, curvatures = diagonal;
    reciprocals = curvatures.cwiseInverse();
    flattest = reciprocals.maxCoeff();
    multiply(rotation, point.theta, rotated_point);
  }

  // Follows the point's sums. No point of the set is farther from it than `farthest`.
  void find_bottom(const Mat<D>& rotation, const Likelihood& likelihood, double farthest) {
    multiply(rotation, point.gradient, gradient);
    centre = (gradient + tau * rotated_point).cwiseProduct(reciprocals);
    fall = (gradient + tau * rotated_point).dot(centre) / 2 * (1 + margin::kRotation);
    offset = centre.norm();
    centre = rotated_point - centre;
    const double tilt_error = point.gradient_error * likelihood.column_scales().sum() +
                              margin::kRotation * (point.gradient.cwiseAbs().sum() + tau * radius);
    bottom = point.loss_bracket().lower - tau * (square(radius) - point.theta.squaredNorm()) / 2 -
             fall - tilt_error * farthest;
  }

  void fill_to(double level) {
    squared_radius = 2 * (level - bottom);
    const double stretch = squared_radius * (1 + margin::kSecondOrder);
    const double blur =
        square(margin::kRootOfInverseSecondOrder * margin::kRotation * (radius + offset));
    squared_axes = (stretch * reciprocals).array() + blur;
    extent = offset + std::sqrt(stretch * flattest + blur);
  }

  // At least the largest x.theta in the ellipsoid, but for kRotation size() ||x||.
  template <class Derived>
  double support(const Eigen::MatrixBase<Derived>& x) const {
    return x.dot(centre) + std::sqrt(x.cwiseAbs2().dot(squared_axes));
  }

  // At least the norm of any point of the ellipsoid or of the space.
  double size() const { return radius + extent; }
  EllipsoidInBall<D> in_ball() const { return {curvatures, centre, squared_radius, radius}; }

  Expansion<D> point;
  double radius, tau = 0;
  Vec<D> curvatures, reciprocals, rotated_point, gradient, centre, squared_axes;
  double flattest = 0;                    // the largest reciprocal
  double fall = 0, bottom = 0;            // from the point to the centre, and the value there
  double offset = 0, extent = kInfinity;  // from the point to the centre, and to the far end
  double squared_radius = 0;              // in the norm of B
};

}  // namespace anyglm
