#include "anyglm/lazy/outer_ellipsoid.hpp"

#include "anyglm/linalg/symmetric_eigen.hpp"

namespace anyglm {
template <int D>
OuterEllipsoid<D>::OuterEllipsoid(const Likelihood& likelihood, const Space& space)
    : likelihood_(likelihood),
      space_(space),
      anchor_(space.dim(), Order::kGradient),
      floor_(space.dim(), space.dim()) {}

template <int D>
void OuterEllipsoid<D>::update(Level level, LeastLoss<D>& tracker) {
  const Index rows = likelihood_.rows_seen();
  if (rows == placed_rows_ && level.value == placed_level_) return;
  placed_rows_ = -1;
  if (rows < rebuild_at_) likelihood_.catch_up(anchor_);
  if (rows >= rebuild_at_ || !anchor_.finite() || !place(level) ||
      least_loss_.width() > stale_width_) {
    rebuild(level, tracker);
  }
  placed_rows_ = rows;
  placed_level_ = level.value;
}

template <int D>
void OuterEllipsoid<D>::rebuild(Level level, LeastLoss<D>& tracker) {
  namespace guess = tuning::outer;
  rebuild_at_ = 0;

  tracker.converge(guess::kAnchorGap);
  static_cast<Tally&>(anchor_) = tracker.point();
  anchor_.order = Order::kGradient;
  anchor_.theta = tracker.point().theta;
  anchor_.gradient = tracker.point().gradient;

  // A shorter reach gives a higher floor and so a smaller ellipsoid; seek a reach that holds its
  // own.
  reach_ = guess::kHeadroom * extent_;
  for (int attempt = 0;; ++attempt) {
    if (!(reach_ < space_.radius() + anchor_.theta.norm()) || attempt >= guess::kMaxAttempts)
      reach_ = kInfinity;
    decompose(level, tracker);
    const bool holds = place(level);
    if (holds && (attempt >= guess::kAttemptsToShrink ||
                  2 * guess::kHeadroom * extent_ > std::min(reach_, 2 * space_.radius())))
      break;
    reach_ = (holds ? 1 : guess::kHeadroom) * guess::kHeadroom * extent_;
  }
  stale_width_ =
      guess::kStaleFactor * (least_loss_.width() + double(space_.dim()) + guess::kStaleLoss);
  const Index rows = likelihood_.rows_seen();
  const double few =
      std::min(guess::kMostGrowth * double(rows), guess::kRowsPerDim * double(space_.dim()));
  rebuild_at_ = rows + 1 + Index(std::max(guess::kGrowth * double(rows), few));
}

template <int D>
void OuterEllipsoid<D>::decompose(Level level, const LeastLoss<D>& tracker) {
  const Index dim = space_.dim();
  const double radius = space_.radius();
  likelihood_.curvature_floor(anchor_.theta.data(), tracker.point().hessian.data(), radius,
                              std::min(reach_, 2 * radius), floor_.data());
  if (!decompose_symmetric(floor_, curvatures_, basis_)) {
    curvatures_.setZero(dim);
    basis_.setIdentity(dim, dim);
  }
  const double error =
      (anchor_.hessian_error + margin::eigenvalues(dim)) * curvatures_.cwiseAbs().sum();
  const double slack = std::max(1.0, level.given(tracker.bracket()).upper - anchor_.loss);
  const double least = tuning::outer::kLeastCurvature * slack / square(radius) + error;
  tau_ = std::max(tracker.tau(), least + error - curvatures_[0]);
  shifted_ = curvatures_.array() + (tau_ - error);
  reciprocals_ = shifted_.cwiseInverse();
  curvatures_ = curvatures_.cwiseMax(least);
  multiply(tracker.point().hessian, basis_.data(), floor_.data(), dim);
  for (Index j = 0; j < dim; ++j)
    curvatures_[j] = std::max(curvatures_[j], basis_.col(j).dot(floor_.col(j)));
  inverse_basis_ = basis_.transpose();
  rotate(anchor_.theta, rotated_anchor_);
  ++bases_;
}

template <int D>
bool OuterEllipsoid<D>::place(Level level) {
  const double radius = space_.radius();
  rotate(anchor_.gradient, rotated_gradient_);
  work_ = rotated_gradient_ + tau_ * rotated_anchor_;
  rotated_centre_ = work_.cwiseProduct(reciprocals_);
  const double fall = work_.dot(rotated_centre_) / 2;
  const double offset = rotated_centre_.norm();
  rotated_centre_ = rotated_anchor_ - rotated_centre_;

  const Bracket loss = anchor_.loss_bracket();
  const double tilt_error = anchor_.gradient_error * likelihood_.column_scales().sum() +
                            margin::kRotation * (anchor_.gradient.cwiseAbs().sum() + tau_ * radius);
  const double squared_anchor = anchor_.theta.squaredNorm();
  const double bottom = loss.lower - tau_ * (square(radius) - squared_anchor) / 2 -
                        fall * (1 + margin::kRotation) - tilt_error * std::min(reach_, 2 * radius);
  least_loss_ = {bottom, loss.upper};
  squared_radius_ = 2 * (std::max(level.given(least_loss_).upper, loss.upper) - bottom);
  squared_axes_ = (squared_radius_ * (1 + margin::kSecondOrder) * reciprocals_).array() +
                  square(margin::kRootOfInverseSecondOrder * margin::kRotation * (radius + offset));
  extent_ = offset + std::sqrt(squared_axes_[0]);
  inside_ball_ = squared_anchor < square(std::max(0.0, radius - extent_));
  has_usual_ =
      usual_tau_ > 0 && !inside_ball_ && in_ball().merge(usual_tau_, usual_centre_, usual_axes_);
  return reach_ == kInfinity || extent_ < reach_;
}

template <int D>
double OuterEllipsoid<D>::support_in_ball(const Vec<D>& rotated_x, double enough) {
  const double length = rotated_x.norm();
  if (!(length > margin::kShortest)) return kInfinity;
  const auto found = in_ball().maximize(rotated_x, usual_tau_, tuning::outer::kAccuracy, enough);
  if (found.bound < kInfinity) usual_tau_ += tuning::outer::kTauRate * (found.tau - usual_tau_);
  return found.bound + margin::kModelStep * (space_.radius() + rotated_centre_.norm()) * length;
}

template class OuterEllipsoid<2>;
template class OuterEllipsoid<kAnyDim>;

}  // namespace anyglm
