// The last plane that was read for each place in the list of arms. Fixed arms come back round after
// round, and an old plane, brought up to date in O(d), sends most of a crowd away without a
// reading.
//
// The rows that came since add a convex function, which lies above its tangent at the outer
// ellipsoid's anchor. So each plane is kept less the anchor's tangent of its own time, and gets the
// present one added. Planes last as long as the anchor does, and are in its basis.
#pragma once

#include <vector>

#include "anyglm/lazy/outer_ellipsoid.hpp"

namespace anyglm {

template <int D>
class PlaneMemory {
 public:
  PlaneMemory(const Likelihood& likelihood, const OuterEllipsoid<D>& outer, double radius)
      : likelihood_(likelihood), outer_(outer), radius_(radius) {}

  // Starts on a list of arms, for the present rows. Planes are kept from the second time that a
  // list starts with the same arm.
  void begin(const RowsView& arms) {
    const Expansion<D>& anchor = outer_.anchor();
    in_use_ = false;
    if (std::size_t(arms.rows()) <= tuning::contest::kSmallCrowd) return;
    const bool same = first_arm_.size() > 0 && first_arm_ == row_of(arms, 0);
    first_arm_ = row_of(arms, 0);
    if (!same || arms.size() > tuning::probe::kMostPlaneEntries || !likelihood_.can_resume(anchor))
      return;
    if (bases_ != outer_.bases() || epoch_ != anchor.epoch || constants_.size() != arms.rows()) {
      bases_ = -1;
      slopes_.resize(arms.cols(), arms.rows()), points_.resize(arms.cols(), arms.rows());
      constants_.setConstant(arms.rows(), -kInfinity);
      bases_ = outer_.bases(), epoch_ = anchor.epoch;
    }
    tangent_ = anchor.loss - anchor.gradient.dot(anchor.theta);
    error_ =
        2 * anchor.loss_error + 2 * radius_ *
                                    (anchor.gradient_error * likelihood_.column_scales().sum() +
                                     2 * margin::kRotation * anchor.gradient.norm());
    in_use_ = true;
  }

  // L(theta) >= constant + slope.theta throughout the space, and the plane touches at `point`.
  void keep(Index arm, double constant, const Vec<D>& slope, const Vec<D>& point) {
    if (!in_use_) return;
    constants_[arm] = constant - tangent_ - error_ - 2 * kEpsilon * std::abs(constant);
    slopes_.col(arm) = slope - outer_.rotated_gradient();
    points_.col(arm) = point;
  }

  bool in_use() const { return in_use_; }
  bool has(Index arm) const { return in_use_ && constants_[arm] > -kInfinity; }

  // The same three for the present rows. Returns the constant.
  double recall(Index arm, Vec<D>& slope, Vec<D>& point) const {
    slope = slopes_.col(arm) + outer_.rotated_gradient();
    point = points_.col(arm);
    return constants_[arm] + tangent_ - error_;
  }

 private:
  const Likelihood& likelihood_;
  const OuterEllipsoid<D>& outer_;
  double radius_;
  bool in_use_ = false;
  Index bases_ = -1, epoch_ = -1;
  Vector first_arm_, constants_;
  Matrix slopes_, points_;
  double tangent_ = 0, error_ = 0;  // of the anchor's tangent: its value at 0, and all its rounding
};

}  // namespace anyglm
