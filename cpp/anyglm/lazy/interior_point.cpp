#include "anyglm/lazy/interior_point.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/lazy/cutting_plane.hpp"

namespace anyglm {
namespace {

// The unknowns of the header's equations, and one Newton step on them.
class Iterate {
 public:
  // Starts at theta = 0 and p = 1/2.
  Iterate(const Likelihood& likelihood, double radius, const Vector& x, double smoothing,
          double lam);

  const Vector& theta() const { return theta_; }
  double lam() const { return lam_; }
  double usual_predictor() const { return std::sqrt((w_ * z_.square()).sum() / exposure_); }

  // The upper end that the present p prove. Each step needs it first.
  double plane_bound(double level);
  void step(double level);

 private:
  using Array = Eigen::ArrayXd;
  struct Lengths {
    double primal, dual;
  };

  Lengths find_direction(double level, double smoothing);
  void predict(const Vector& theta, Array& z) const;
  void accumulate(const Array& first, Vector& gradient, const Array* second = nullptr);

  const Likelihood& likelihood_;
  const RowStore& rows_;
  const double radius_;
  const Vector& x_;

  // One entry for each row, padded to whole blocks by rows of no weight.
  Array w_, r_, z_, p_, q_, a_, b_, log_p_, log_q_;
  Array stiffness_, residual_, dz_, dp_, da_, db_, weights_;
  Vector theta_, slope_;
  double lam_, slack_, exposure_, ball_weight_, tau_;

  // Of one step. lam changes by the share `growth_`.
  Matrix hessian_;
  DenseSystem<kAnyDim> system_;
  Vector tilt_, tilt_image_, force_, dtheta_;
  double ball_room_ = 0, pivot_ = 0, growth_ = 0, dtau_ = 0, dslack_ = 0;
};

Iterate::Iterate(const Likelihood& likelihood, double radius, const Vector& x, double smoothing,
                 double lam)
    : likelihood_(likelihood),
      rows_(*likelihood.exact_rows()),
      radius_(radius),
      x_(x),
      theta_(Vector::Zero(x.size())),
      lam_(lam),
      slack_(smoothing),
      system_(x.size()) {
  const Index size =
      (rows_.size() + kernel::kBlockRows - 1) / kernel::kBlockRows * kernel::kBlockRows;
  for (Array* each : {&w_, &r_, &z_, &log_p_, &log_q_, &dz_}) each->setZero(size);
  for (Index i = 0; i < rows_.size(); ++i) w_[i] = rows_.w(i), r_[i] = rows_.r(i);
  q_ = p_.setConstant(size, 0.5);
  b_ = a_.setConstant(size, 2 * smoothing);
  exposure_ = w_.sum();
  ball_weight_ = tuning::interior::kBallWeight * exposure_;
  tau_ = 2 * ball_weight_ * lam * smoothing / square(radius);
}

void Iterate::predict(const Vector& theta, Array& z) const {
  for (Index begin = 0; begin < rows_.size(); begin += RowStore::kChunkRows)
    kernel::active().predict(rows_.span_from(begin), theta.data(), nullptr, &z[begin], nullptr);
  z.tail(z.size() - rows_.size()).setZero();
}

// The gradient is sum first x, and `hessian_` is sum second x x'.
void Iterate::accumulate(const Array& first, Vector& gradient, const Array* second) {
  gradient.setZero(rows_.dim());
  if (second) hessian_.setZero(rows_.dim(), rows_.dim());
  for (Index begin = 0; begin < rows_.size(); begin += RowStore::kChunkRows) {
    kernel::active().accumulate(rows_.span_from(begin), first.data() + begin,
                                second ? second->data() + begin : nullptr, gradient.data(),
                                second ? hessian_.data() : nullptr);
    poll_interrupt(RowStore::kChunkRows * rows_.longest_row() * (second ? rows_.longest_row() : 1));
  }
}

// p and q are each within a few roundings of a probability and its complement. A row's entropy and
// force are then right to 8 epsilon of its exposure, and a sum rounds once for each row.
double Iterate::plane_bound(double level) {
  kernel::active().logarithms(p_.data(), int(p_.size()), log_p_.data());
  kernel::active().logarithms(q_.data(), int(q_.size()), log_q_.data());
  weights_ = w_ * p_ - r_;
  accumulate(weights_, slope_);
  const double entropy = -(w_ * (p_ * log_p_ + q_ * log_q_)).sum();
  const double rounding = kEpsilon * double(w_.size() + 8);
  const double force_error = 8 * kEpsilon * exposure_ + rounding * weights_.abs().sum();
  const double height = level - entropy + 8 * kEpsilon * exposure_ +
                        rounding * (std::abs(level) + entropy) +
                        radius_ * (force_error * likelihood_.column_scales().norm() +
                                   2 * margin::kRotation * slope_.norm()) +
                        margin::kLostProduct;
  // Outside [0, 1] a logarithm is NaN, and so is the bound.
  return CuttingPlane<kAnyDim>{slope_, height}.support_in_ball(x_, radius_);
}

// Each row's dp is its stiffness times (dz + residual + (b - a) growth). That leaves a system in
// theta, bordered by the equation of the level. A trial with T = 0 shows how far T can fall
// (Mehrotra, 1992).
void Iterate::step(double level) {
  namespace guess = tuning::interior;
  ball_room_ = (square(radius_) - theta_.squaredNorm()) / 2;
  stiffness_ = p_ * q_ / (1 + a_ * q_ + b_ * p_);
  residual_ = w_ * stiffness_;
  weights_ = residual_ * (b_ - a_);
  accumulate(weights_, tilt_, &residual_);
  tilt_ += slope_;
  const double ball_stiffness = tau_ / lam_ / ball_room_;
  for (Index j = 0; j < theta_.size(); ++j) hessian_.col(j) += ball_stiffness * theta_[j] * theta_;
  system_.reset(hessian_);
  system_.shift(tau_ / lam_);
  system_.solve(tilt_, tilt_image_);
  const double products = (w_ * (p_ * a_ + q_ * b_)).sum();
  pivot_ = tilt_.dot(tilt_image_) + slack_ + products - (weights_ * (b_ - a_)).sum();

  Lengths length = find_direction(level, 0);
  const double primal = std::min(1.0, length.primal), dual = std::min(1.0, length.dual);
  const double left = (w_ * ((p_ + dual * (dp_ + growth_ * p_)) * (a_ + primal * da_) +
                             (q_ + dual * (growth_ * q_ - dp_)) * (b_ + primal * db_)))
                          .sum();
  const double smoothing =
      (products + slack_ + tau_ * ball_room_ / lam_) / (2 * exposure_ + 1 + ball_weight_);
  length =
      find_direction(level, smoothing * std::max(guess::kLeastCentring, square(left / products)));

  const double along = std::min(1.0, guess::kToBoundary * length.primal);
  theta_ += along * dtheta_, z_ += along * dz_;
  a_ += along * da_, b_ += along * db_, slack_ += along * dslack_;
  const double share = std::min(1.0, guess::kToBoundary * length.dual),
               growth = 1 + share * growth_;
  p_ += share / growth * dp_, q_ -= share / growth * dp_;
  weights_ = (p_ + q_).inverse();
  p_ *= weights_, q_ *= weights_;
  lam_ *= growth, tau_ += share * dtau_;
}

// Returns the longest steps that keep every slack and multiplier positive.
Iterate::Lengths Iterate::find_direction(double level, double smoothing) {
  da_ = p_.inverse(), db_ = q_.inverse();
  residual_ = stiffness_ * (z_ - log_p_ + log_q_ + smoothing * (da_ - db_));
  weights_ = w_ * residual_;
  accumulate(weights_, force_);
  force_ = x_ / lam_ - slope_ - force_ - ball_weight_ * smoothing / ball_room_ * theta_;
  system_.solve(force_, dtheta_);
  const double loss = (w_ * (db_ * (smoothing + (1 + b_) * residual_) - log_q_) - r_ * z_).sum();
  growth_ = (tilt_.dot(dtheta_) + loss + smoothing - level) / pivot_;
  dtheta_ -= growth_ * tilt_image_;
  predict(dtheta_, dz_);
  dp_ = residual_ + stiffness_ * (dz_ + growth_ * (b_ - a_));
  const double outward = theta_.dot(dtheta_), kept = 1 + growth_;
  dslack_ = smoothing - kept * slack_;
  dtau_ = (lam_ * ball_weight_ * smoothing + tau_ * outward) / ball_room_ - tau_;
  const double dual =
      std::max({(-dp_ * da_).max(dp_ * db_).maxCoeff() - growth_, -growth_, -dtau_ / tau_});
  da_ = (smoothing - a_ * dp_) * da_ - kept * a_;
  db_ = (smoothing + b_ * dp_) * db_ - kept * b_;
  const double to_sphere =
      (outward + std::sqrt(square(outward) + 2 * dtheta_.squaredNorm() * ball_room_)) /
      (2 * ball_room_);
  const double primal =
      std::max({-(da_ / a_).min(db_ / b_).minCoeff(), -dslack_ / slack_, to_sphere});
  return {1 / std::max(primal, kEpsilon), 1 / std::max(dual, kEpsilon)};
}

}  // namespace

bool InteriorPoint::applies() const {
  return space_.is_ball() && is_bernoulli(likelihood_.family()) && likelihood_.exact_rows() &&
         likelihood_.largest_norm() > 0 && likelihood_.rows_stored() <= tuning::interior::kMostRows;
}

void InteriorPoint::narrow(Pursuit<kAnyDim>& arm, const Sublevel<kAnyDim>& set, double gap,
                           double enough, Bracket& value) {
  namespace guess = tuning::interior;
  const Vector& x = arm.x;
  const double radius = space_.radius(), longest = likelihood_.largest_norm();
  if (!(usual_predictor_ * usual_lam_ > 0 && usual_predictor_ * usual_lam_ < kInfinity)) {
    usual_predictor_ = radius * longest / std::sqrt(double(x.size()));
    usual_lam_ = guess::kFirstMultiplier / (longest * std::sqrt(double(likelihood_.rows_seen())));
  }
  Iterate iterate(likelihood_, radius, x, guess::kFirstSmoothing * usual_predictor_,
                  usual_lam_ * x.norm());
  arm.next = arm.previous = set.inner;
  const auto offer = [&] {
    arm.next = iterate.theta();
    space_.pull_inside(arm.next);
    const double share = set.safe_share(likelihood_.loss_at(view(arm.next)).upper);
    if (share >= 0) value.raise(set.reach(x, arm.next, share));
  };
  for (int steps = 0; steps < guess::kMostSteps; ++steps) {
    value.cap(iterate.plane_bound(set.level.upper));
    arm.estimate = x.dot(iterate.theta());
    arm.sensitivity = iterate.lam();
    if (value.upper < enough) return;
    const double allowed =
        gap * (value.upper - x.dot(set.inner)) + margin::kModelStep * x.norm() * radius;
    if (value.upper - arm.estimate < allowed) offer();
    if (value.width() < allowed) break;
    iterate.step(set.level.upper);
    if (!std::isfinite(iterate.lam() + iterate.theta().sum())) return;
  }
  usual_predictor_ = std::max(1.0, iterate.usual_predictor());
  usual_lam_ = std::sqrt(usual_lam_ * std::max(iterate.lam() / x.norm(), usual_lam_ / 4));
}

}  // namespace anyglm
