// LGP-UCB (Pasztor, Kassraie and Krause, NeurIPS 2024), on rows (phi, eps) of a feature map. th
// minimises L + ridge ||theta||^2 / 2, kappa = 1 / sigmoid'(S) and V = G + ridge kappa I. The band
// on the mean is sigmoid(phi.th) +- beta sd, and the score is its upper end, with
//
//   sd^2 = k(x, x) - k_x' (K + ridge kappa I)^-1 k_x = ridge kappa phi' V^-1 phi + eps^2,
//   beta = S + sqrt(2 log(1/delta) + log det(V / (ridge kappa))) / (2 sqrt(ridge kappa)).
//
// The rows' own eps is left out, so this is their band where the features are exact.
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/baselines.hpp"
#include "anyglm/baselines/ridge_fit.hpp"
#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"
#include "anyglm/rkhs/owned_batch.hpp"

namespace anyglm {
namespace {

class LgpUcb final : public BandRival {
 public:
  static constexpr const char* kName = "LGPUCB";

  LgpUcb(FamilyPtr family, SpacePtr space, double delta, double ridge, std::optional<double> beta)
      : BandRival(std::move(family), std::move(space)),
        delta_(delta),
        ridge_(ridge),
        noise_(ridge / invertible_slope_range(kName, *family_, space_->radius()).lower),
        beta_(beta),
        likelihood_(family_, dim()),
        gram_(Matrix::Zero(dim(), dim())),
        metric_(dim()),
        newton_(likelihood_, ridge) {}

  double tolerance() const override { return kDefaultTolerance; }

  void band(const RowsView& arms, double* centres, double* half_widths) override {
    const Vector& centre = solved_centre();
    Eigen::Map<Vector>(half_widths, arms.rows()) = widths(arms);
    for (Index i = 0; i < arms.rows(); ++i) centres[i] = mean_at(row_of(arms, i), centre);
  }

  void scores(const RowsView& arms, double* out) override {
    Vector half_widths(arms.rows());
    band(arms, out, half_widths.data());
    for (Index i = 0; i < arms.rows(); ++i) out[i] += half_widths[i];
  }

  Index select(const RowsView& arms) override {
    const Vector& bonus = widths(arms);
    const bool settled = decide(arms, [&] {
      for (ScoredArm& arm : means_) {
        arm.value.lower += bonus[arm.arm], arm.value.upper += bonus[arm.arm];
      }
      return settle(means_, tolerance());
    });
    return settled ? means_.front().arm : Policy::select(arms);
  }

  std::optional<bool> covers_means(const RowsView& arms, const VectorView& truth) override {
    const Vector& reach = widths(arms);
    const auto is_near = [&](Index i, double mean) {
      return std::abs(truth[i] - mean) <= reach[i];
    };
    const auto surely_holds = [&](const ScoredArm& c) {
      return is_near(c.arm, c.value.lower) && is_near(c.arm, c.value.upper);
    };
    if (decide(arms, [&] { return std::all_of(means_.begin(), means_.end(), surely_holds); })) {
      return true;
    }
    for (Index i = 0; i < arms.rows(); ++i) {
      if (!is_near(i, mean_at(row_of(arms, i), solved_centre()))) return false;
    }
    return true;
  }

  void update(const Batch& batch) override {
    check_batch(batch, *family_, dim());
    require_whole_exposure(kName, batch);
    const OwnedBatch seen = without_residuals(batch);
    likelihood_.append(seen.rows());
    for (Index i = 0; i < batch.size(); ++i) {
      add_outer_product(gram_, row_of(view(seen.features), i), batch.w(i));
    }
    fresh_ = solved_ = false;
  }

  void archive(Archive& archive) override {
    likelihood_.archive(archive);
    archive.field("gram", gram_);
    if (!gram_.allFinite()) Archive::damaged("gram");
    fresh_ = solved_ = false;
  }

 private:
  double mean_at(const VectorView& x, const Vector& theta) const {
    return family_->mean(x.dot(theta));
  }

  // beta sd. The last coordinate has no rows, so it gives eps^2 and adds nothing to the
  // determinant.
  const Vector& widths(const RowsView& arms) {
    if (fresh_ && arms.rows() == widths_.size() && arms == measured_) return widths_;
    if (!fresh_) metric_.reset(gram_, noise_);
    fresh_ = true;
    widths_.resize(0);
    measured_ = arms;
    const double gain = metric_.log_determinant() - double(dim()) * std::log(noise_);
    const double beta = beta_.value_or(
        space_->radius() + std::sqrt((std::max(0.0, gain) - 2 * std::log(delta_)) / noise_) / 2);
    Vector found(arms.rows());
    for (Index i = 0; i < arms.rows(); ++i) {
      found[i] = beta * std::sqrt(noise_ * metric_.leverage(row_of(arms, i)));
      poll_interrupt(gram_.size());
    }
    widths_.swap(found);
    return widths_;
  }

  // Offers `decides` ever narrower brackets on the fitted means, until it says yes. The Hessian is
  // at least ridge I, and the sigmoid's slope at most 1/4.
  template <class Decides>
  bool decide(const RowsView& arms, Decides decides) {
    for (int attempt = 0; attempt < kMaxEstimates && newton_.step(); ++attempt) {
      if (const double error = newton_.error() / (4 * std::sqrt(ridge_)); std::isfinite(error)) {
        means_.clear();
        for (Index i = 0; i < arms.rows(); ++i) {
          const double mean = mean_at(row_of(arms, i), newton_.estimate());
          const double doubt = error * arms.row(i).norm() + margin::kAnyDot;
          means_.push_back({i, {mean - doubt, mean + doubt}});
        }
        if (decides()) return true;
      }
      newton_.move_to(newton_.estimate());
    }
    return false;
  }

  const Vector& solved_centre() {
    if (solved_) return centre_;
    centre_ = fit_ridge(likelihood_, whole_space(dim()), ridge_).theta;
    newton_.move_to(centre_);
    solved_ = true;
    return centre_;
  }

  double delta_, ridge_, noise_;  // the last is ridge kappa
  std::optional<double> beta_;
  Likelihood likelihood_;
  Matrix gram_;

  Metric metric_;                        // of V
  bool fresh_ = false, solved_ = false;  // `metric_`; `centre_`
  NewtonEstimate newton_;
  Vector centre_, widths_;
  RowMatrix measured_;  // the arms of `widths_`
  std::vector<ScoredArm> means_;
};

}  // namespace

std::shared_ptr<BandRival> make_lgpucb(FamilyPtr family, SpacePtr space, double delta, double ridge,
                                       std::optional<double> beta) {
  if (!is_bernoulli(*family)) {
    fail(LgpUcb::kName, " is for Bernoulli rewards only, but the family is ", family->name());
  }
  check_delta(delta);
  check_positive("ridge", ridge);
  if (beta) check_positive("beta", *beta);
  return std::make_shared<LgpUcb>(std::move(family), std::move(space), delta, ridge, beta);
}

}  // namespace anyglm
