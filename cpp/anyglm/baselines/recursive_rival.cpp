#include "anyglm/baselines/recursive_rival.hpp"

#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {

RecursiveRival::RecursiveRival(FamilyPtr family, SpacePtr space, const Constants& constants)
    : EllipsoidalRival(std::move(family), std::move(space)),
      log_inverse_delta_(-std::log(constants.delta)),
      ridge_(constants.ridge),
      on_mean_(constants.on_mean),
      metric_(dim()),
      name_(constants.name),
      state_{Vector::Zero(dim()), ridge_ * Matrix::Identity(dim(), dim()), 0,
             Vector::Zero(constants.sums)},
      next_(state_) {
  check_delta(constants.delta);
  if (name_) require_ball(name_, *space_);
}

void RecursiveRival::refresh() {
  if (fresh_) return;
  metric_.reset(state_.matrix);
  centre_ = centre(state_, metric_);
  radius_ = radius(state_, centre_, metric_);
  fresh_ = true;
}

void RecursiveRival::scores(const RowsView& arms, double* out) {
  refresh();
  for (Index i = 0; i < arms.rows(); ++i) {
    const VectorView x = row_of(arms, i);
    const double z = x.dot(centre_);
    out[i] = (on_mean_ ? family_->mean(z) : z) + radius_ * std::sqrt(metric_.leverage(x));
  }
}

std::optional<double> RecursiveRival::bonus_on_mean() {
  refresh();
  return on_mean_ ? std::optional(radius_) : std::nullopt;
}

void RecursiveRival::update(const Batch& batch) {
  check_batch(batch, *family_, dim());
  if (name_) require_unit_norm(name_, batch), require_unit_exposure(name_, batch);
  fresh_ = false;
  next_ = state_;
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) > 0) step(next_, batch.x(i), batch.w(i), batch.r(i), metric_);
    if (!std::isfinite(next_.vector.sum() + next_.matrix.trace() + next_.total)) {
      fail("row ", i, " makes the policy's state overflow: rescale the features or the rewards");
    }
    poll_interrupt(next_.matrix.size());
  }
  std::swap(state_, next_);
}

std::optional<bool> RecursiveRival::covers(const VectorView& theta) {
  refresh();
  return metric_.distance(theta, centre_) <= radius_;
}

Ellipsoid RecursiveRival::ellipsoid() {
  refresh();
  return {centre_, state_.matrix, radius_};
}

void RecursiveRival::archive(Archive& archive) {
  fresh_ = false;
  archive.field("vector", state_.vector);
  archive.field("matrix", state_.matrix);
  archive.field("total", state_.total);
  if (state_.sums.size() > 0) archive.field("sums", state_.sums);
  if (!(state_.matrix.diagonal().minCoeff() > 0)) Archive::damaged("matrix");
}

}  // namespace anyglm
