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
constexpr double kNegligibleCost = 20, kSettledGain = 1e-3;

int clamped_log2(double value) {
  return int(std::fmin(std::fmax(std::logb(value), kLeastSpread), kMostSpread));
}

// The first `count` anchors, with each column standardised by the first `known` of them. A column
// that is constant there is scaled by half its first change.
Matrix standardised(const RowsView& anchors, Index known, Index count) {
  constexpr double kMostDeviations = 1e6;
  Matrix columns = anchors.topRows(count).rowwise() - anchors.row(0);
  for (Index j = 0; j < columns.cols(); ++j) {
    auto column = columns.col(j).array();
    column -= column.head(known).mean();
    double scale = std::sqrt(column.head(known).square().mean());
    for (Index k = known; scale == 0 && k < count; ++k) scale = std::abs(column[k]) / 2;
    if (scale > 0) column = (column / scale).max(-kMostDeviations).min(kMostDeviations);
  }
  return columns;
}

// The second W. Row k is that of the inverse Cholesky factor of K = 1 1' + Z Z' / d, for the
// anchors Z standardised by as many as the last power of two up to k.
Matrix innovations(const RowsView& anchors) {
  constexpr double kNugget = 1e-6;
  Matrix map = Matrix::Zero(anchors.rows(), anchors.rows()), root;
  for (Index known = 1; known <= anchors.rows(); known *= 2) {
    const Index count = std::min(2 * known - 1, anchors.rows());
    poll_interrupt(count * count * anchors.cols());
    const Matrix columns = standardised(anchors, known, count);
    Matrix kernel = Matrix::Ones(count, count);
    subtract_product(columns, Matrix(columns.transpose() / -double(anchors.cols())), kernel);
    kernel.diagonal() *= 1 + kNugget;
    DenseSystem<kAnyDim> system(count);
    system.reset(kernel);
    system.shift(0);
    system.inverse_root(root);
    map.block(known - 1, 0, count - known + 1, count) = root.bottomRows(count - known + 1);
  }
  return map;
}

class AnchoredLoss final : public Objective<kAnyDim> {
 public:
  AnchoredLoss(const Likelihood& rows, const Prior& prior, const Ridge& ridge)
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

AnchorPrior::Shape::Shape(Matrix map_transposed, const Vector& v, double log_determinant)
    : along(map_transposed * v.normalized()),
      across(std::move(map_transposed)),
      scatter(Matrix::Zero(v.size(), v.size())),
      squared_length(v.squaredNorm()),
      log_determinant(log_determinant) {
  for (Index k = 0; k < v.size(); ++k) across.col(k) -= v[k] / std::sqrt(squared_length) * along;
  poll_interrupt(v.size() * across.size());
  subtract_product(across, Matrix(-across.transpose()), scatter);
}

AnchorPrior::AnchorPrior(const RowSpan& span, const Frame& frame, double dispersion)
    : unit_(dispersion) {
  if (span.rank() == 0) {  // the loss is constant, and any proper prior will do
    shapes_.fill({Matrix::Ones(1, 1), Vector::Ones(1), 0});
    return;
  }
  const Matrix anchors = frame.apply(span.anchors()).transpose(), map = innovations(span.anchors());
  const double log_determinant = span.log_determinant() + frame.log_determinant();
  Matrix mapped = Matrix::Zero(span.rank(), span.rank());
  subtract_product(anchors, Matrix(-map.transpose()), mapped);
  shapes_ = {Shape(anchors, Vector::Ones(span.rank()), log_determinant),
             Shape(std::move(mapped), map.rowwise().sum(),
                   log_determinant + map.diagonal().array().log().sum())};
}

Ridge AnchorPrior::first_ridge() const {
  const double spread = 4 * unit_;
  return {1 / (spread + double(rank()) * level_variance(2) * unit_), 1 / spread, 0, 0};
}

void AnchorPrior::add_precision(const Ridge& ridge, Matrix& matrix) const {
  for (int i : {0, 1}) {
    const Shape& shape = shapes_[i];
    for (Index j = 0; j < rank(); ++j) {
      matrix.col(j) +=
          ridge[2 * i] * shape.along[j] * shape.along + ridge[2 * i + 1] * shape.scatter.col(j);
    }
  }
}

Vector AnchorPrior::pull(const Ridge& ridge, const Vector& theta) const {
  Vector total = Vector::Zero(rank());
  for (int i : {0, 1}) {
    total += ridge[2 * i] * shapes_[i].along.dot(theta) * shapes_[i].along;
    total.noalias() += ridge[2 * i + 1] * shapes_[i].scatter * theta;
  }
  return total;
}

std::unique_ptr<Objective<kAnyDim>> AnchorPrior::penalized(const Likelihood& rows,
                                                           const Ridge& ridge) const {
  return std::make_unique<AnchoredLoss>(rows, *this, ridge);
}

AnchorPrior::Squares AnchorPrior::squares_at(const Vector& theta) const {
  Squares squares;
  for (int i : {0, 1}) {
    squares[2 * i] = square(shapes_[i].along.dot(theta));
    squares[2 * i + 1] = (shapes_[i].across.transpose() * theta).squaredNorm();
  }
  return squares;
}

AnchorPrior::Squares AnchorPrior::variances(const Matrix& root) const {
  Squares squares;
  Matrix product;
  for (int i : {0, 1}) {
    poll_interrupt(rank() * root.size());
    product.setZero(rank(), rank());
    subtract_product(root, shapes_[i].across, product);
    squares[2 * i] = (root * shapes_[i].along).squaredNorm();
    squares[2 * i + 1] = product.squaredNorm();
  }
  return squares;
}

// Visits the components that matter for a P with these mean squares.
template <class Visit>
void AnchorPrior::for_each_near(const Squares& squares, Visit visit) const {
  const double rest = double(rank() - 1), log_two = std::log(2.0), log_unit = std::log(unit_);
  for (int i : {0, 1}) {
    const double length = shapes_[i].squared_length * unit_;
    const int best = rest > 0 ? clamped_log2(squares[2 * i + 1] / (unit_ * rest)) : -kSpreadsBelow;
    const int levels = 3 + std::max(0, clamped_log2(squares[2 * i] / length)) / 4;
    Component one = {Ridge::Zero(), 0};
    for (int j = best - kSpreadsBelow; j <= std::max(best, 0) + kSpreadsAbove; ++j) {
      const double s = std::ldexp(unit_, j), weight = spread_weight(j) / 2;
      const double shared = rest * (j * log_two + log_unit) / 2 - shapes_[i].log_determinant;
      for (int k = 0; k <= levels; ++k) {
        const double t = s + length * level_variance(k);
        one.ridge[2 * i] = 1 / t, one.ridge[2 * i + 1] = 1 / s;
        one.cost = shared + std::log(std::sqrt(t) / (weight * level_weight(k)));
        visit(one);
      }
    }
  }
}

Divergence AnchorPrior::divergence(const Vector& mean, const Matrix& root) const {
  return divergence(mean, root, variances(root));
}

Divergence AnchorPrior::divergence(const Vector& mean, const Matrix& root,
                                   const Squares& variances) const {
  const Squares squares = variances + squares_at(mean);
  // The sum of e^(least - cost), and the same times each component's ridge.
  double least = kInfinity, total = 0;
  Ridge ridge = Ridge::Zero();
  for_each_near(squares, [&](const Component& one) {
    const double cost = one.cost_at(squares);
    if (cost > least + kNegligibleCost) return;
    const double small = std::exp(-std::abs(cost - least));
    const double kept = cost < least ? small : 1, added = cost < least ? 1 : small;
    least = std::min(least, cost);
    total = kept * total + added;
    ridge = kept * ridge + added * one.ridge;
  });
  ridge /= total;
  const double entropy = root.diagonal().array().log().sum() + double(rank()) / 2;
  return {least - std::log(total) - entropy, std::abs(least) + std::abs(entropy) + double(rank()),
          (variances * ridge).sum(), ridge};
}

AnchorPrior::Component AnchorPrior::likeliest(const Squares& squares) const {
  Component best = {Ridge::Zero(), kInfinity};
  for_each_near(squares, [&](const Component& one) {
    if (one.cost_at(squares) < best.cost_at(squares)) best = one;
  });
  return best;
}

// The posterior under one normal prior. Its precision is raised by what rounding may have taken
// from H, so that with A for the ridge, trace((H + A) root' root) <= r.
AnchorPrior::GaussianFit AnchorPrior::gaussian_fit(const Expansion<kAnyDim>& origin,
                                                   const Ridge& ridge) const {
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
  Ridge ridge = Ridge::Zero();
  for (int fits = 1;; ++fits) {
    const GaussianFit fit = gaussian_fit(origin, ridge);
    const Squares spread = variances(fit.root);
    const Divergence kl = divergence(fit.mean, fit.root, spread);
    const Ridge change = kl.ridge - ridge;
    const double gain = (fit.root * pull(change, fit.mean)).squaredNorm() / 2 +
                        square((change.abs() * spread).sum()) / 4;
    if (gain < kSettledGain || fits == kMostGaussianFits) {
      const double informed = double(rank()) - (spread * ridge).sum();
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
  GaussianFit fit = gaussian_fit(origin, Ridge::Zero());
  double noise = 2 * rows.loss_at(view(fit.mean)).upper / std::max(1.0, count - double(rank()));
  RidgeParts best = {origin.loss_bracket().upper, kMaxMagnitude, 0};
  const auto total = [&](const RidgeParts& parts) {
    return count / 2 * std::log(parts.least) + parts.half_log_det;
  };
  double last_cost = kInfinity;
  for (int fits = 0; fits < kMostGaussianFits; ++fits) {
    const Component one = likeliest(variances(fit.root) + squares_at(fit.mean) / noise);
    if (one.cost == last_cost) break;
    last_cost = one.cost;
    fit = gaussian_fit(origin, one.ridge);
    const double penalty = (squares_at(fit.mean) * one.ridge).sum() / 2;
    const double entropy = fit.root.diagonal().array().log().sum();
    const RidgeParts parts = {rows.loss_at(view(fit.mean)).upper + penalty * (1 + margin::kAnyDot),
                              one.cost - entropy,
                              margin::kAnyDot * (std::abs(one.cost) + std::abs(entropy))};
    if (total(parts) < total(best)) best = parts;
    noise = 2 * parts.least / count;
  }
  return best;
}

}  // namespace anyglm
