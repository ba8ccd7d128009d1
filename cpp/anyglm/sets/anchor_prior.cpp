#include "anyglm/sets/anchor_prior.hpp"

#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

// s = 2^j. Twelve values share 0.8 of the weight. The i-th above them has 0.16 / (i (i + 1)), and
// the i-th below 0.04 / (i (i + 1)).
constexpr int kLeastUsualSpread = -6, kMostUsualSpread = 5;
double spread_weight(int j) {
  if (j >= kLeastUsualSpread && j <= kMostUsualSpread) return 0.8 / 12;
  const double i = j > 0 ? j - kMostUsualSpread : kLeastUsualSpread - j;
  return (j > 0 ? 0.16 : 0.04) / (i * (i + 1));
}

// m is 0, 2 and 32 for k = 0, 1 and 2, each with weight 1/4, and goes on by factors of 16.
double level_variance(int k) { return k == 0 ? 0 : std::ldexp(2.0, 4 * (k - 1)); }
double level_weight(int k) { return k <= 2 ? 0.25 : 0.25 / ((k - 2) * (k - 1)); }

// Guesses, which change only the width: the part of the grid that is summed, and when a Gaussian
// fit has settled.
constexpr int kLeastSpread = -20, kMostSpread = 600, kSpreadsBelow = 3, kSpreadsAbove = 6;
constexpr int kMostGaussianFits = 8;
constexpr double kSettledRidge = 0.05;

int clamped_log2(double value) {
  return int(std::fmin(std::fmax(std::logb(value), kLeastSpread), kMostSpread));
}

class AnchoredLoss final : public Objective<kAnyDim> {
 public:
  AnchoredLoss(const Likelihood& rows, const Prior& prior, Ridge ridge)
      : rows_(rows), prior_(prior), ridge_(ridge) {}

  void evaluate(Expansion<kAnyDim>& point) const override {
    rows_.catch_up(point);
    point.forget_rows();
    const Vector pull = prior_.pull(ridge_, point.theta);
    point.loss += pull.dot(point.theta) / 2;
    point.loss_error += kEpsilon * std::abs(point.loss);
    point.gradient += pull;
    if (point.order == Order::kHessian) prior_.add_precision(ridge_, point.hessian);
  }

 private:
  const Likelihood& rows_;
  const Prior& prior_;
  Ridge ridge_;
};

}  // namespace

AnchorPrior::AnchorPrior(const RowSpan& span, const Frame& frame, double dispersion)
    : unit_(dispersion), log_determinant_(span.log_determinant() + frame.log_determinant()) {
  // With no anchor the loss is constant, and any proper prior will do.
  centred_ = span.rank() > 0 ? Matrix(frame.apply(span.anchors()).transpose()) : Matrix::Ones(1, 1);
  level_ = centred_.rowwise().mean();
  centred_.colwise() -= level_;
  level_ *= std::sqrt(double(rank()));
  scatter_.setZero(rank(), rank());
  subtract_product(centred_, Matrix(-centred_.transpose()), scatter_);
}

Ridge AnchorPrior::first_ridge() const {
  const double spread = 4 * unit_;
  return {1 / (spread + double(rank()) * level_variance(2) * unit_), 1 / spread};
}

void AnchorPrior::add_precision(Ridge ridge, Matrix& matrix) const {
  for (Index j = 0; j < rank(); ++j)
    matrix.col(j) += ridge.across * scatter_.col(j) + ridge.along * level_[j] * level_;
}

Vector AnchorPrior::pull(Ridge ridge, const Vector& theta) const {
  return ridge.across * (scatter_ * theta) + ridge.along * level_.dot(theta) * level_;
}

std::unique_ptr<Objective<kAnyDim>> AnchorPrior::penalized(const Likelihood& rows,
                                                           Ridge ridge) const {
  return std::make_unique<AnchoredLoss>(rows, *this, ridge);
}

AnchorPrior::Squares AnchorPrior::squares_at(const Vector& theta) const {
  return {square(level_.dot(theta)), (centred_.transpose() * theta).squaredNorm()};
}

AnchorPrior::Squares AnchorPrior::variances(const Matrix& root) const {
  poll_interrupt(rank() * root.size());
  Matrix product = Matrix::Zero(rank(), rank());
  subtract_product(root, centred_, product);
  return {(root * level_).squaredNorm(), product.squaredNorm()};
}

// Visits the components that matter for a P whose z has these mean squares.
template <class Visit>
void AnchorPrior::for_each_near(Squares squares, Visit visit) const {
  const double r = double(rank()), log_two = std::log(2.0), log_unit = std::log(unit_);
  const int best = rank() > 1 ? clamped_log2(squares.across / (unit_ * (r - 1))) : -kSpreadsBelow;
  const int levels = 3 + std::max(0, clamped_log2(squares.along / (unit_ * r))) / 4;
  for (int j = best - kSpreadsBelow; j <= std::max(best, 0) + kSpreadsAbove; ++j) {
    const double s = std::ldexp(unit_, j), weight = spread_weight(j);
    const double across_cost = (r - 1) * (j * log_two + log_unit) / 2;
    for (int k = 0; k <= levels; ++k) {
      const double t = s + r * level_variance(k) * unit_;
      visit(Component{{1 / t, 1 / s},
                      across_cost + std::log(std::sqrt(t) / (weight * level_weight(k)))});
    }
  }
}

Divergence AnchorPrior::divergence(const Vector& mean, const Matrix& root) const {
  const Squares spread = variances(root), centre = squares_at(mean);
  const Squares squares = {spread.along + centre.along, spread.across + centre.across};
  // The sum of e^(least - cost), and the same times each component's ridge.
  double least = kInfinity, total = 0;
  Ridge ridge;
  for_each_near(squares, [&](const Component& one) {
    const double cost = one.cost + squares.weighed_by(one.ridge) / 2;
    const double small = std::exp(-std::abs(cost - least));
    const double kept = cost < least ? small : 1, added = cost < least ? 1 : small;
    least = std::min(least, cost);
    total = kept * total + added;
    ridge = {kept * ridge.along + added * one.ridge.along,
             kept * ridge.across + added * one.ridge.across};
  });
  ridge = {ridge.along / total, ridge.across / total};

  const double entropy = root.diagonal().array().log().sum() + log_determinant_;
  return {least - std::log(total) - entropy - double(rank()) / 2,
          std::abs(least) + std::abs(entropy) + double(rank()), spread.weighed_by(ridge), ridge};
}

AnchorPrior::Component AnchorPrior::likeliest(Squares squares) const {
  Component best = {{}, kInfinity};
  for_each_near(squares, [&](const Component& one) {
    if (one.cost + squares.weighed_by(one.ridge) / 2 <
        best.cost + squares.weighed_by(best.ridge) / 2)
      best = one;
  });
  return best;
}

// The posterior under one normal prior. Its precision is raised by what rounding may have taken
// from H, so that with A for the ridge, trace((H + A) root' root) <= r.
AnchorPrior::GaussianFit AnchorPrior::gaussian_fit(const Expansion<kAnyDim>& origin,
                                                   Ridge ridge) const {
  Matrix precision = origin.hessian;
  add_precision(ridge, precision);
  Matrix raised = precision;
  raised.diagonal() *= 1 + origin.hessian_error + kEpsilon * double(rank() * rank());
  DenseSystem<kAnyDim> system(rank());
  system.reset(raised);
  system.shift(0);
  GaussianFit fit;
  system.inverse_root(fit.root);
  system.solve(-origin.gradient, fit.mean);
  Vector step;  // undoes the raising, which responses far from zero would feel
  system.solve(origin.gradient + precision * fit.mean, step);
  fit.mean -= step;
  return fit;
}

double AnchorPrior::gaussian_bound(const Likelihood& rows) const {
  Expansion<kAnyDim> origin(rank());
  rows.catch_up(origin);
  if (origin.hessian.isZero(0)) return origin.loss_bracket().upper;
  Ridge ridge;
  for (int fits = 1;; ++fits) {
    const GaussianFit fit = gaussian_fit(origin, ridge);
    const Divergence kl = divergence(fit.mean, fit.root);
    const bool settled = std::abs(ridge.along / kl.ridge.along - 1) < kSettledRidge &&
                         std::abs(ridge.across / kl.ridge.across - 1) < kSettledRidge;
    if (settled || fits == kMostGaussianFits) {
      const double informed = double(rank()) - variances(fit.root).weighed_by(ridge);
      return rows.loss_at(view(fit.mean)).upper + informed / 2 + kl.value +
             kEpsilon * double(rank() * rank() + 8) * kl.size;
    }
    ridge = kl.ridge;
  }
}

RidgeParts AnchorPrior::parts_for_unknown_variance(const Likelihood& rows,
                                                   const Expansion<kAnyDim>& origin) const {
  if (origin.hessian.isZero(0)) return {origin.loss_bracket().upper, 0, 0};
  const double count = double(rows.rows_seen());
  GaussianFit fit = gaussian_fit(origin, {});
  double noise = 2 * rows.loss_at(view(fit.mean)).upper / std::max(1.0, count - double(rank()));
  RidgeParts best = {origin.loss_bracket().upper, kMaxMagnitude, 0};
  const auto total = [&](const RidgeParts& parts) {
    return count / 2 * std::log(parts.least) + parts.half_log_det;
  };
  double last_cost = kInfinity;
  for (int fits = 0; fits < kMostGaussianFits; ++fits) {
    const Squares spread = variances(fit.root), centre = squares_at(fit.mean);
    const Component one =
        likeliest({spread.along + centre.along / noise, spread.across + centre.across / noise});
    if (one.cost == last_cost) break;
    last_cost = one.cost;
    fit = gaussian_fit(origin, one.ridge);
    const double penalty = squares_at(fit.mean).weighed_by(one.ridge) / 2;
    const double entropy = fit.root.diagonal().array().log().sum() + log_determinant_;
    const RidgeParts parts = {rows.loss_at(view(fit.mean)).upper + penalty * (1 + margin::kAnyDot),
                              one.cost - entropy,
                              margin::kAnyDot * (std::abs(one.cost) + std::abs(entropy))};
    if (total(parts) < total(best)) best = parts;
    noise = 2 * parts.least / count;
  }
  return best;
}

}  // namespace anyglm
