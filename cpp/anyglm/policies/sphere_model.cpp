#include "anyglm/policies/sphere_model.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/linalg/symmetric_eigen.hpp"

namespace anyglm {

SphereModel::SphereModel(const Expansion<kAnyDim>& at, double gradient_error)
    : theta_(at.theta), loss_(at.loss), loss_error_(at.loss_error) {
  const Index dim = theta_.size();
  poll_interrupt(10 * dim * dim * dim + 1000);
  valid_ = at.finite() && decompose_symmetric(at.hessian, curvatures_, basis_);
  if (!valid_) return;
  const double rounding = 4 * kEpsilon * double(dim + 2);
  const double blur = at.hessian_error * at.hessian.diagonal().maxCoeff() +
                      rounding * curvatures_.cwiseAbs().maxCoeff();
  curvatures_ = (curvatures_.array() - blur).max(0.0);
  gradient_error_ = gradient_error + rounding * at.gradient.norm();
  rotated_theta_ = basis_.transpose().lazyProduct(theta_);
  rotated_gradient_ = basis_.transpose().lazyProduct(at.gradient);
  step_.resize(dim);
}

double SphereModel::exit(const Vector& direction, double level) {
  const double start = theta_.norm();
  centre_.noalias() = basis_.transpose().lazyProduct(direction);
  step_ = start * centre_ - rotated_theta_;
  slope_ = rotated_gradient_ + curvatures_.cwiseProduct(step_);
  const double room = level - loss_ - step_.dot(rotated_gradient_ + slope_) / 2;
  const double rate = slope_.dot(centre_), bend = centre_.cwiseAbs2().dot(curvatures_);
  const double discriminant = square(rate) + 2 * bend * room;
  if (!(discriminant >= 0) || (bend == 0 && rate == 0 && room < 0)) return 0;
  const double root = std::sqrt(discriminant);
  if (rate > 0) return std::max(0.0, start + 2 * room / (rate + root));
  return bend > 0 ? start + (root - rate) / bend : kInfinity;
}

void SphereModel::recentre(const Cap& cap, double stiffness) {
  stiffness_ = stiffness, radius_ = cap.radius;
  centre_.noalias() = basis_.transpose().lazyProduct(cap.centre);
  step_ = centre_ - rotated_theta_;
  slope_ = rotated_gradient_ + stiffness * curvatures_.cwiseProduct(step_);
  const double reach = step_.norm() + radius_, size = cap.centre.norm() + theta_.norm();
  const double steepest = rotated_gradient_.norm() + stiffness * curvatures_.maxCoeff() * reach;
  value_ = loss_ + step_.dot(rotated_gradient_ + slope_) / 2 - loss_error_ -
           gradient_error_ * reach -
           4 * kEpsilon * (std::abs(loss_) + double(step_.size() + 2) * steepest * size);
}

// At sigma = shift - (the least curvature). It leaves the minimiser in `step_`.
SphereModel::Dual SphereModel::dual(double shift) {
  const Index dim = step_.size();
  const double sigma = shift - stiffness_ * curvatures_[0], area = square(radius_) / 2;
  double cross = 0, length = 0;
  for (Index i = 0; i < dim; ++i) {
    step_[i] = 1 / (stiffness_ * (curvatures_[i] - curvatures_[0]) + shift);
    cross += slope_[i] * centre_[i] * step_[i];
    length += square(centre_[i]) * step_[i];
  }
  const double tau = std::min(sigma, (area - cross) / length);
  double drop = (sigma - tau) * area, squared = 0, outward = 0;
  for (Index i = 0; i < dim; ++i) {
    const double force = slope_[i] + tau * centre_[i];
    const double error = 4 * kEpsilon * (std::abs(slope_[i]) + std::abs(tau * centre_[i]));
    drop += square(std::abs(force) + error) * step_[i] / 2;
    step_[i] *= -force;
    squared += square(step_[i]) / 2;
    outward += step_[i] * centre_[i];
  }
  return {value_ - drop * (1 + 1e-13), tau < sigma ? squared - area : squared + outward};
}

// Bisects on the logarithm of the shift, and returns the best dual value. It stops once it knows on
// which side of `decisive` that lies, and otherwise leaves a minimiser that is not outside the cap.
double SphereModel::search(double decisive) {
  double high = 1e3 * (slope_.norm() / radius_ + stiffness_ * curvatures_.maxCoeff()) + 1e-100;
  double low = 1e-19 * high, best = -kInfinity;
  for (int iteration = 0; iteration < 36; ++iteration) {
    const double shift = std::sqrt(low) * std::sqrt(high);
    const Dual at = dual(shift);
    best = std::max(best, at.value);
    (at.slope > 0 ? low : high) = shift;
    if (best > decisive || at.value + std::abs(at.slope) * (high - low) < decisive) return best;
  }
  dual(high);
  return best;
}

Vector SphereModel::lowest_direction(const Cap& cap) {
  recentre(cap, 1);
  search(NAN);
  // Where the minimiser falls short of the sphere, the flattest axis makes up the rest.
  const double wanted = centre_.squaredNorm(), side = step_[0];
  centre_ += step_;
  const double missing = wanted - centre_.squaredNorm();
  if (missing > 1e-7 * wanted) {
    const double own = std::sqrt(square(centre_[0]) + missing);
    centre_[0] = std::copysign(own, centre_[0] != 0 ? centre_[0] : side);
  }
  return basis_.lazyProduct(centre_).normalized();
}

bool SphereModel::exceeds(const Cap& cap, double stiffness, double level) {
  recentre(cap, stiffness);
  return search(level) > level;
}

}  // namespace anyglm
