// A quadratic that follows the loss near the set's boundary, for choosing where to read. With y the
// step from the outer ellipsoid's anchor, in its basis,
//
//   L ~ L(anchor) + lift + (grad + tilt).y + sum_j k_j y_j^2 / 2.
//
// Each reading moves k, tilt and lift a little towards itself. The tilt takes up most of the cubic
// term, since y'Hy is nearly constant on the boundary. No bound rests on any of this.
#pragma once

#include "anyglm/lazy/outer_ellipsoid.hpp"

namespace anyglm {

template <int D>
class AimModel {
 public:
  explicit AimModel(const OuterEllipsoid<D>& outer) : outer_(outer) {}

  // Follows the ellipsoid to a new basis. Each axis keeps its ratio to the curvature of that rank,
  // within limits: no step goes along an axis that is far too stiff, so it would never unlearn
  // that.
  void follow() {
    if (bases_ == outer_.bases()) return;
    const Index dim = outer_.curvatures().size();
    if (bases_ < 0) {
      ratios_.setConstant(dim, tuning::probe::kFirstStiffness);
      tilt_.setZero(dim);
    } else if (ratios_.maxCoeff() > tuning::probe::kMostKeptRatio) {
      ratios_ = ratios_.cwiseMin(tuning::probe::kMostKeptRatio);
      forget();
    } else {
      error_.noalias() = basis_ * tilt_;
      tilt_.noalias() = outer_.basis().transpose() * error_;
    }
    basis_ = outer_.basis();
    curvatures_ = ratios_.cwiseProduct(outer_.curvatures());
    bases_ = outer_.bases();
  }

  const Vec<D>& curvatures() const { return curvatures_; }
  const Vec<D>& ratios() const { return ratios_; }
  double loss() const { return outer_.anchor().loss + lift_; }
  auto gradient() const { return outer_.rotated_gradient() + tilt_; }

  // One step of normalised least mean squares for each axis, on a constant and on y_j.
  void learn(const Vec<D>& y, double loss, const Vec<D>& slope, double depth) {
    namespace guess = tuning::probe;
    const double rate = guess::kLearningRate, share = double(y.size()) / (2 * depth);
    const double before = rise(y);
    const auto k = curvatures_.array();
    error_ = rate * (slope - gradient() - curvatures_.cwiseProduct(y)).array() /
             (1 + share * k * y.array().square());
    tilt_ += error_;
    ratios_.array() *=
        (1 + share * error_.array() * y.array()).max(guess::kLeastChange).min(guess::kMostChange);
    ratios_ = ratios_.cwiseMax(guess::kLeastRatio).cwiseMin(guess::kMostStiffness);
    curvatures_ = ratios_.cwiseProduct(outer_.curvatures());
    lift_ += before - rise(y) + rate * (loss - this->loss() - before);
    if (!(std::abs(lift_) < guess::kMostLift * depth)) forget();
  }

  void forget() {
    tilt_.setZero();
    lift_ = 0;
  }

 private:
  double rise(const Vec<D>& y) const {
    return (gradient() + curvatures_.cwiseProduct(y) / 2).dot(y);
  }

  const OuterEllipsoid<D>& outer_;
  Index bases_ = -1;
  Mat<D> basis_;
  Vec<D> ratios_, curvatures_, tilt_, error_;
  double lift_ = 0;
};

}  // namespace anyglm
