#include "anyglm/baselines/band_rival.hpp"

#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/lazy/race.hpp"

namespace anyglm {

RidgeBandRival::RidgeBandRival(FamilyPtr family, SpacePtr space, const Constants& constants)
    : BandRival(std::move(family), std::move(space)),
      constants_(constants),
      likelihood_(family_, dim()),
      gram_(Matrix::Zero(dim(), dim())),
      metric_(dim()),
      newton_(likelihood_, constants.ridge) {
  check_delta(constants.delta);
}

double RidgeBandRival::rho_at(const Metric& metric, double ridge, double slack) const {
  return rho(std::max(0.0, metric.log_determinant() + double(dim()) * (slack - std::log(ridge))));
}

void RidgeBandRival::refresh() {
  if (fresh_) return;
  metric_.reset(gram_, constants_.design_ridge);
  spreads_.resize(0);
  newton_.set_ridge(ridge());
  if (!constants_.adapts) solved_rho_ = rho_at(metric_, constants_.design_ridge, 0);
  fresh_ = true;
}

void RidgeBandRival::solve() {
  refresh();
  if (solved_) return;
  const Expansion<kAnyDim> fit = fit_ridge(likelihood_, whole_space(dim()), ridge());
  if (constants_.adapts) {
    Metric hessian(dim());
    hessian.reset(fit.hessian);
    solved_rho_ = rho_at(hessian, ridge(), 0);
  }
  centre_ = fit.theta;
  newton_.move_to(centre_);
  if (constants_.projects) metric_.project(*space_, centre_);
  solved_ = true;
}

// sqrt(x' V^-1 x). A round may ask twice, to choose and to check the band.
const Vector& RidgeBandRival::spreads(const RowsView& arms) {
  refresh();
  if (arms.rows() == spreads_.size() && arms == measured_) return spreads_;
  spreads_.resize(0);
  measured_ = arms;
  Vector found(arms.rows());
  for (Index i = 0; i < arms.rows(); ++i) {
    found[i] = std::sqrt(metric_.leverage(row_of(arms, i)));
    if (i % 64 == 0) poll_interrupt(64 * gram_.size());
  }
  spreads_.swap(found);
  return spreads_;
}

// Sets ever better estimates, until `decides` says that one is good enough. With P the fit's
// Hessian, ridge I <= P and V <= trace(V) trace(P^-1) P. The projection moves no two points apart
// in the norm of V.
template <class Decides>
bool RidgeBandRival::decide(Decides decides) {
  refresh();
  for (int attempt = 0; attempt < kMaxEstimates && newton_.step(); ++attempt) {
    if (const double error = newton_.error(); std::isfinite(error)) {
      Metric& hessian = newton_.metric();
      estimate_.centre = newton_.estimate();
      if (constants_.projects) metric_.project(*space_, estimate_.centre);
      estimate_.error =
          error * std::sqrt(metric_.matrix().trace() * hessian.inverse_diagonal().sum());
      estimate_.plain_error = error / std::sqrt(ridge());
      const double slack = newton_.hessian_log_change();
      estimate_.rho = constants_.adapts ? Bracket{rho_at(hessian, ridge(), -slack),
                                                  rho_at(hessian, ridge(), slack)}
                                        : Bracket{solved_rho_, solved_rho_};
      if (decides()) return true;
    }
    newton_.move_to(newton_.estimate());
  }
  return false;
}

Bracket RidgeBandRival::estimated_mean(const VectorView& x, double spread) const {
  double doubt = estimate_.error * spread;
  if (!constants_.projects) doubt = std::min(doubt, estimate_.plain_error * x.norm());
  const double mean = family_->mean(x.dot(estimate_.centre));
  doubt = constants_.slopes.upper * doubt +
          4 * kEpsilon * (std::abs(mean) + estimate_.rho.upper * spread);
  return {mean - doubt, mean + doubt};
}

void RidgeBandRival::band(const RowsView& arms, double* centres, double* half_widths) {
  solve();
  Eigen::Map<Vector>(half_widths, arms.rows()) = solved_rho_ * spreads(arms);
  for (Index i = 0; i < arms.rows(); ++i) centres[i] = family_->mean(row_of(arms, i).dot(centre_));
}

void RidgeBandRival::scores(const RowsView& arms, double* out) {
  Vector half_widths(arms.rows());
  band(arms, out, half_widths.data());
  Eigen::Map<Vector>(out, arms.rows()) += half_widths;
}

Index RidgeBandRival::select(const RowsView& arms) {
  const Vector& spread = spreads(arms);
  const bool settled = decide([&] {
    contenders_.clear();
    for (Index i = 0; i < arms.rows(); ++i) {
      const Bracket mean = estimated_mean(row_of(arms, i), spread[i]), &rho = estimate_.rho;
      contenders_.push_back(
          {i, {mean.lower + rho.lower * spread[i], mean.upper + rho.upper * spread[i]}});
    }
    return settle(contenders_, tolerance());
  });
  return settled ? contenders_.front().arm : Policy::select(arms);
}

bool RidgeBandRival::band_holds(const RowsView& arms, const VectorView& means) {
  const Vector& spread = spreads(arms);
  const bool surely = decide([&] {
    for (Index i = 0; i < arms.rows(); ++i) {
      const Bracket mean = estimated_mean(row_of(arms, i), spread[i]);
      const double distance = std::max(mean.upper - means[i], means[i] - mean.lower);
      if (!(distance <= estimate_.rho.lower * spread[i])) return false;
    }
    return true;
  });
  if (surely) return true;
  Vector centres(arms.rows()), half_widths(arms.rows());
  band(arms, centres.data(), half_widths.data());
  return ((means - centres).array().abs() <= half_widths.array()).all();
}

std::optional<bool> RidgeBandRival::covers(const VectorView& theta) {
  const double slope = constants_.slopes.upper;
  bool inside = false;
  const bool settled = decide([&] {
    const double distance = metric_.distance(theta, estimate_.centre);
    inside = distance + estimate_.error < (1 - 1e-6) * estimate_.rho.lower / slope;
    return inside || distance - estimate_.error > (1 + 1e-6) * estimate_.rho.upper / slope;
  });
  if (settled) return inside;
  solve();
  return metric_.distance(theta, centre_) <= solved_rho_ / slope;
}

Ellipsoid RidgeBandRival::ellipsoid() {
  solve();
  return {centre_, metric_.matrix(), solved_rho_ / constants_.slopes.upper};
}

void RidgeBandRival::update(const Batch& batch) {
  check_batch(batch, *family_, dim());
  require_unit_norm(constants_.name, batch);
  learn(batch);
}

void RidgeBandRival::learn(const Batch& batch) {
  require_whole_exposure(constants_.name, batch);
  likelihood_.append(batch);
  for (Index i = 0; i < batch.size(); ++i) {
    add_outer_product(gram_, batch.x(i), batch.w(i));
    trials_ += batch.w(i);
  }
  fresh_ = solved_ = false;
}

void RidgeBandRival::archive_rows(Archive& archive) {
  likelihood_.archive(archive);
  archive.field("gram", gram_);
  if (!gram_.allFinite()) Archive::damaged("gram");
  fresh_ = solved_ = false;
}

void RidgeBandRival::archive(Archive& archive) {
  archive_rows(archive);
  archive.field("trials", trials_);
  if (!(trials_ >= 0 && std::isfinite(trials_))) Archive::damaged("trials");
}

}  // namespace anyglm
