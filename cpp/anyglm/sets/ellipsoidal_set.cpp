#include "anyglm/sets/ellipsoidal_set.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/families/built_in.hpp"
#include "anyglm/solve/local_model.hpp"

namespace anyglm {

EllipsoidalSet::EllipsoidalSet(SetSettings settings, Lipschitz lipschitz,
                               PaperRadius::Formula formula)
    : ConfidenceSet(std::move(settings)),
      concordance_(family().require_self_concordance("EllipsoidalSet")),
      radius_(*this, lipschitz, std::move(formula)),
      quadratic_(dim()),
      system_(dim()) {}

double EllipsoidalSet::stretch() const {
  return 1 + space().radius() * concordance_ * std::max(1.0, likelihood_.largest_norm());
}

LazyEllipsoid::Shape EllipsoidalSet::shape() {
  return {stretch() / (2 * square(space().radius())), std::sqrt(squared_radius())};
}

LazyEllipsoid& EllipsoidalSet::lazy() {
  if (!lazy_) lazy_ = LazyEllipsoid::create(likelihood_, space());
  return *lazy_;
}

const Expansion<kAnyDim>& EllipsoidalSet::quadratic() {
  if (quadratic_rows_ == rows_seen()) return quadratic_;
  const Expansion<kAnyDim>& mle = fit().point;
  quadratic_.theta = mle.theta;
  quadratic_.hessian = mle.hessian;
  quadratic_.hessian.diagonal().array() += shape().ridge;
  quadratic_.hessian_error = mle.hessian_error;
  // What rounding a parameter to doubles can change on the boundary.
  quadratic_.loss_error = 2 * kEpsilon * shape().radius *
                          quadratic_.hessian.diagonal().cwiseSqrt().dot(mle.theta.cwiseAbs());
  system_.reset(quadratic_.hessian);
  system_.shift(0);
  squares_.reset();
  quadratic_rows_ = rows_seen();
  return quadratic_;
}

void EllipsoidalSet::contains(const RowsView& thetas, bool* inside) {
  LocalModel<kAnyDim> model(space(), nullptr);
  model.attach(quadratic());
  const double level = squared_radius() / 2;
  Vector theta(dim());
  for (Index i = 0; i < thetas.rows(); ++i) {
    poll_interrupt(dim() * (dim() + 32));
    theta = row_of(thetas, i);
    inside[i] = space().contains(view(theta)) && model.loss_at(theta).lower <= level;
  }
}

bool EllipsoidalSet::covers(const VectorView& theta) {
  if (!space().contains(theta)) return false;
  if (const auto known = lazy().contains(theta, shape())) return *known;
  return contains_one(theta);
}

Maximum EllipsoidalSet::maximize(const VectorView& x) {
  const double level = squared_radius() / 2;
  Maximum best = maximize_over_quadratic(space(), quadratic(), level, x, tolerance());
  if (best.converged) return best;
  // The squares' root is within `drift` of the ellipsoid's: (gamma +- drift)^2 / 2 brackets U.
  const double drift = squares().drift, doubt = drift * (shape().radius + drift / 2);
  best = maximize_over_sublevel(squares().rows, space(), squares().fit, {level, false, doubt}, x,
                                tolerance());
  // The squares' weights were rounded down, so their witness must come in by as much.
  best.theta -= fit().point.hessian_error / double(dim()) * (best.theta - quadratic().theta);
  best.value.lower = std::min(x.dot(best.theta), best.value.upper);
  best.converged &= best.value.width() <= tolerance() * std::max(1.0, std::abs(best.value.lower));
  return best;
}

const EllipsoidalSet::SumOfSquares& EllipsoidalSet::squares() {
  if (squares_) return *squares_;
  const Vector& mle = quadratic().theta;
  const Index count = likelihood_.rows_stored();
  RowMatrix features(count + dim(), dim());
  Vector weights(count + dim()), slopes(count);
  Index i = 0;
  likelihood_.for_each_row([&](const Vector& x, double w) {
    features.row(i) = x;
    weights[i++] = w / family().dispersion();
  });
  features.bottomRows(dim()).setIdentity();
  const Vector z = features.lazyProduct(mle);
  if (const Term* term = family().term()) {
    const double shift = family().mapping().shift;
    for (i = 0; i < count; ++i) term->evaluate(z[i] + shift, nullptr, nullptr, &slopes[i]);
  } else {
    family().evaluate(z.data(), count, nullptr, nullptr, slopes.data());
  }
  weights.head(count).array() *= slopes.array() * (1 - fit().point.hessian_error / double(dim()));
  weights.tail(dim()).setConstant(shape().ridge);
  const Vector totals = weights.cwiseProduct(z);
  const Vector z_errors =
      kEpsilon * (1 + double(dim()) / 2) * features.cwiseAbs().lazyProduct(mle.cwiseAbs());

  SumOfSquares made = {Likelihood(make_gaussian(1), dim(), Likelihood::kKeepRows),
                       {Expansion<kAnyDim>(dim()), {0, 0}, {}},
                       std::sqrt(weights.dot(z_errors.cwiseAbs2()))};
  made.rows.append({view(features), totals.data(), weights.data()});
  made.fit.point.move_to(mle);
  made.rows.catch_up(made.fit.point);
  squares_ = std::make_unique<SumOfSquares>(std::move(made));
  return *squares_;
}

void EllipsoidalSet::shortlist(const RowsView& arms, Shortlist& out) {
  lazy().shortlist(arms, shape(), true, tolerance(), out);
}

double EllipsoidalSet::closed_form(const VectorView& x) {
  const double centre = x.dot(quadratic().theta);
  Vector image;
  system_.solve(x, image);
  return centre + std::sqrt(squared_radius() * std::abs(x.dot(image)));
}

Vector EllipsoidalSet::closed_form_point(const VectorView& x) {
  const Vector& centre = quadratic().theta;
  Vector image;
  system_.solve(x, image);
  const double spread = x.dot(image);
  return centre + (spread > 0 ? std::sqrt(squared_radius() / spread) : 0) * image;
}

void EllipsoidalSet::shortlist_by_closed_form(const RowsView& arms, Shortlist& out) {
  lazy().shortlist(arms, shape(), false, tolerance(), out);
}

void EllipsoidalSet::archive(Archive& archive) {
  ConfidenceSet::archive(archive);
  radius_.archive(archive);
}

}  // namespace anyglm
