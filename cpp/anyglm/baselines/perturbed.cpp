// Two rivals that play greedily on a randomly perturbed fit. F = L + ridge ||theta||^2 / 2 has the
// minimiser th and there the Hessian P = K K', with K lower triangular; z is standard normal.
//
// Thompson sampling with a Laplace approximation (Kveton et al., AISTATS 2020): th + a K'^-1 z.
// EVILL (Janz, Liu, Ayoub and Szepesvari, AISTATS 2024): the minimiser of F + a (K z).theta.
//
// Fits are over R^d, or over the space for a family that is not defined on the whole line.
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/randomized_rival.hpp"
#include "anyglm/baselines/ridge_fit.hpp"
#include "anyglm/common/errors.hpp"
#include "anyglm/lazy/race.hpp"

namespace anyglm {
namespace {

class PerturbedFit : public SamplingRival {
 public:
  PerturbedFit(FamilyPtr family, SpacePtr space, double ridge, double scale)
      : SamplingRival(std::move(family), std::move(space)),
        ridge_(ridge),
        domain_(family_->whole_line() ? whole_space(dim()) : *space_),
        likelihood_(family_, dim()),
        centre_(likelihood_, ridge),
        offset_(dim()),
        scale_(scale),
        noise_(dim()),
        fit_metric_(dim()) {
    check_positive("ridge", ridge);
    check_positive("scale", scale);
  }

  double tolerance() const override { return kDefaultTolerance; }

  void update(const Batch& batch) override {
    check_batch(batch, *family_, dim());
    require_finite_loss(*family_, *space_, batch);
    likelihood_.append(batch);
  }

  void archive(Archive& archive) override {
    SamplingRival::archive(archive);
    likelihood_.archive(archive);
  }

 protected:
  // The perturbed parameter, given th and P; `offset_` is set.
  virtual Vector solve(const Vector& fit, const Metric& metric) = 0;
  virtual std::optional<Index> choose_by_estimates(const RowsView& arms) = 0;

  // Sets `offset_` to a K'^-1 z.
  void set_offset(Metric& metric) {
    metric.inverse_root(root_);
    for (Index j = 0; j < dim(); ++j) offset_[j] = root_.col(j).dot(noise_);
  }

  // Bounds the error of a K'^-1 z in the norm of P, and of a K z in that of P^-1, when the centre's
  // Hessian stands for P. The Cholesky factor of I + E is I + G with ||G|| <= sqrt(2) ||E|| in the
  // Frobenius norm, if ||E|| < 1/2.
  double offset_error() const {
    const double change = std::sqrt(2.0) * centre_.hessian_change();
    return change < 0.5 ? noise_.norm() * change / (1 - change) : kInfinity;
  }

  // The best arm, if it is the same for every parameter within `error` of theta in the metric.
  std::optional<Index> certain_choice(const RowsView& arms, const Vector& theta, Metric& metric,
                                      double error) {
    if (!std::isfinite(error)) return std::nullopt;
    values_.resize(arms.rows());
    for (Index i = 0; i < arms.rows(); ++i) values_[i] = row_of(arms, i).dot(theta);
    const Index favourite = first_best(values_.data(), arms.rows(), 0);
    const double reach = error * std::sqrt(metric.inverse_diagonal().sum());
    contenders_.clear();
    for (Index i = 0; i < arms.rows(); ++i) {
      const double lead = values_[i] - values_[favourite];
      difference_ = row_of(arms, i) - row_of(arms, favourite);
      if (lead + reach * difference_.norm() < -tolerance()) continue;  // beaten by a cheaper bound
      const double doubt = error * std::sqrt(metric.leverage(view(difference_)));
      contenders_.push_back({i, {lead - doubt, lead + doubt}});
    }
    if (!settle(contenders_, tolerance())) return std::nullopt;
    return contenders_.front().arm;
  }

  const double ridge_;
  const Space domain_;
  Likelihood likelihood_;
  NewtonEstimate centre_;
  Vector offset_;

 private:
  void draw_noise(Random& random) {
    random.fill_normal(noise_.data(), dim());
    noise_ *= scale_;
  }

  Vector draw_parameter(Random& random) override {
    draw_noise(random);
    if (fitted_rows_ != likelihood_.rows_seen()) {
      const Expansion<kAnyDim> fit = fit_ridge(likelihood_, domain_, ridge_);
      fit_metric_.reset(fit.hessian);
      fit_ = fit.theta;
      fitted_rows_ = likelihood_.rows_seen();
    }
    centre_.move_to(fit_);
    set_offset(fit_metric_);
    return solve(fit_, fit_metric_);
  }

  std::optional<Index> choose_quickly(const RowsView& arms, Random& random) override {
    draw_noise(random);
    if (arms.rows() == 1) return 0;
    return family_->whole_line() ? choose_by_estimates(arms) : std::nullopt;
  }

  double scale_;
  Vector noise_;  // a z
  Matrix root_;
  Vector fit_;
  Metric fit_metric_;
  Index fitted_rows_ = -1;
  Vector difference_;
  std::vector<double> values_;
  std::vector<ScoredArm> contenders_;
};

class Thompson final : public PerturbedFit {
 public:
  using PerturbedFit::PerturbedFit;

 private:
  Vector solve(const Vector& fit, const Metric&) override { return fit + offset_; }

  std::optional<Index> choose_by_estimates(const RowsView& arms) override {
    for (int attempt = 0; attempt < kMaxEstimates && centre_.step(); ++attempt) {
      set_offset(centre_.metric());
      theta_ = centre_.estimate() + offset_;
      const double error = centre_.error() + offset_error();
      if (const auto choice = certain_choice(arms, theta_, centre_.metric(), error)) return choice;
      centre_.move_to(centre_.estimate());
    }
    return std::nullopt;
  }

  Vector theta_;
};

class Evill final : public PerturbedFit {
 public:
  using PerturbedFit::PerturbedFit;

 private:
  // a K z = P (a K'^-1 z)
  void set_tilt(const Metric& metric) {
    tilt_.resize(dim());
    for (Index j = 0; j < dim(); ++j) tilt_[j] = metric.matrix().col(j).dot(offset_);
  }

  Vector solve(const Vector&, const Metric& metric) override {
    set_tilt(metric);
    return fit_ridge(likelihood_, domain_, ridge_, &tilt_).theta;
  }

  // The error has two sources: the centre's Hessian, through the tilt, and the Newton step. Each
  // attempt spends one pass on the larger.
  std::optional<Index> choose_by_estimates(const RowsView& arms) override {
    NewtonEstimate* from = &centre_;
    for (int attempt = 0; attempt < kMaxEstimates && centre_.step(); ++attempt) {
      fit_estimate_ = centre_.estimate();
      set_offset(centre_.metric());
      set_tilt(centre_.metric());
      const double offset_doubt = offset_error();
      const double tilt_error = offset_doubt * stretch(*from);
      if (!from->step(&tilt_, tilt_error)) break;
      const auto choice = certain_choice(arms, from->estimate(), from->metric(), from->error());
      if (choice) return choice;
      if (offset_doubt < 0.1 && 2 * tilt_error < from->error()) {
        trial_.move_to(from->estimate());
        from = &trial_;
      } else {
        centre_.move_to(fit_estimate_);
      }
    }
    return std::nullopt;
  }

  // How much longer a vector can be in the inverse Hessian's norm there than at the centre.
  double stretch(const NewtonEstimate& there) {
    shift_ = there.point() - centre_.point();
    return std::exp(likelihood_.concordance() * likelihood_.largest_change(shift_) / 2);
  }

  NewtonEstimate trial_{likelihood_, ridge_};
  Vector tilt_, fit_estimate_, shift_;
};

}  // namespace

std::shared_ptr<Policy> make_thompson(FamilyPtr family, SpacePtr space, double ridge,
                                      double scale) {
  if (!family->whole_line()) space->require_bound("Thompson with this family");
  return std::make_shared<Thompson>(std::move(family), std::move(space), ridge, scale);
}

std::shared_ptr<Policy> make_evill(FamilyPtr family, SpacePtr space, double ridge, double scale) {
  if (!family->whole_line()) space->require_bound("EVILL with this family");
  return std::make_shared<Evill>(std::move(family), std::move(space), ridge, scale);
}

}  // namespace anyglm
