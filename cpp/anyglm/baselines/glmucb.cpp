// GLM-UCB (Filippi, Cappe, Garivier and Szepesvari, NeurIPS 2010), in the regularised form of
// Faury's thesis. th minimises g L + ridge ||theta||^2 / 2 and V = G + (ridge / c) I. The score is
//
//   mu(x.th) + rho sqrt(x' V^-1 x),
//   rho = (2 C / c) (sqrt(ridge c) S + sigma sqrt(d log((1 + (n + 1) c / ridge) / delta))),
//
// which rests on ||theta* - th||_V <= rho / C. The theorem's projection of a th outside B is not
// convex for Bernoulli rewards; the one in the norm of V stands in for it.
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/baselines.hpp"
#include "anyglm/baselines/ridge_fit.hpp"
#include "anyglm/common/errors.hpp"

namespace anyglm {
namespace {

class GlmUcb final : public EllipsoidalRival {
 public:
  static constexpr const char* kName = "GLMUCB";

  GlmUcb(FamilyPtr family, SpacePtr space, double delta, double ridge)
      : EllipsoidalRival(std::move(family), std::move(space)),
        delta_(delta),
        ridge_(ridge),
        slopes_(invertible_slope_range(kName, *family_, space_->radius())),
        likelihood_(family_, dim()),
        gram_(Matrix::Zero(dim(), dim())),
        metric_(dim()),
        newton_(likelihood_, ridge / family_->dispersion()) {}

  double tolerance() const override { return kDefaultTolerance; }

  void scores(const RowsView& arms, double* out) override {
    const Vector& centre = solved_centre();
    for (Index i = 0; i < arms.rows(); ++i) {
      const VectorView x = row_of(arms, i);
      out[i] = family_->mean(x.dot(centre)) + rho_ * std::sqrt(metric_.leverage(x));
    }
  }

  Index select(const RowsView& arms) override {
    Index choice = 0;
    const bool settled = decide([&](const Vector& centre, double error) {
      contenders_.clear();
      for (Index i = 0; i < arms.rows(); ++i) {
        const VectorView x = row_of(arms, i);
        const double spread = std::sqrt(metric_.leverage(x));
        const double score = family_->mean(x.dot(centre)) + rho_ * spread;
        const double doubt = slopes_.upper * error * spread + 4 * kEpsilon * std::abs(score);
        contenders_.push_back({i, {score - doubt, score + doubt}});
      }
      if (!settle(contenders_, tolerance())) return false;
      choice = contenders_.front().arm;
      return true;
    });
    return settled ? choice : Policy::select(arms);
  }

  std::optional<bool> covers(const VectorView& theta) override {
    bool inside = false;
    const bool settled = decide([&](const Vector& centre, double error) {
      const double room = radius() - metric_.distance(theta, centre);
      inside = room >= 0;
      return std::abs(room) > error + 1e-6 * radius();
    });
    if (settled) return inside;
    const Vector& centre = solved_centre();
    return metric_.distance(theta, centre) <= radius();
  }

  Ellipsoid ellipsoid() override { return {solved_centre(), metric_.matrix(), radius()}; }

  void update(const Batch& batch) override {
    check_batch(batch, *family_, dim());
    require_unit_norm(kName, batch);
    require_whole_exposure(kName, batch);
    likelihood_.append(batch);
    for (Index i = 0; i < batch.size(); ++i) {
      add_outer_product(gram_, batch.x(i), batch.w(i));
      trials_ += batch.w(i);
    }
    fresh_ = solved_ = false;
  }

  void archive(Archive& archive) override {
    likelihood_.archive(archive);
    archive.field("gram", gram_);
    archive.field("trials", trials_);
    if (!(trials_ >= 0 && std::isfinite(trials_))) Archive::damaged("trials");
    fresh_ = solved_ = false;
  }

 private:
  double radius() const { return rho_ / slopes_.upper; }

  void refresh() {
    if (fresh_) return;
    const double c = slopes_.lower;
    metric_.reset(gram_, ridge_ / c);
    const double growth = std::log1p((trials_ + 1) * c / ridge_) - std::log(delta_);
    rho_ = 2 * slopes_.upper / c *
           (std::sqrt(ridge_ * c) * space_->radius() +
            noise_scale(*family_) * std::sqrt(double(dim()) * growth));
    fresh_ = true;
  }

  const Vector& solved_centre() {
    refresh();
    if (solved_) return centre_;
    centre_ = fit_ridge(likelihood_, whole_space(dim()), ridge_ / family_->dispersion()).theta;
    newton_.move_to(centre_);
    metric_.project(*space_, centre_);
    solved_ = true;
    return centre_;
  }

  // Offers `decides` ever better centres, each with its error in the norm of V, until it says yes.
  template <class Decides>
  bool decide(Decides decides) {
    refresh();
    for (int attempt = 0; attempt < kMaxEstimates && newton_.step(); ++attempt) {
      // V <= trace(V) trace(P^-1) P, and the projection moves no two points apart.
      const double error = newton_.error() * std::sqrt(metric_.matrix().trace() *
                                                       newton_.metric().inverse_diagonal().sum());
      if (std::isfinite(error)) {
        estimate_ = newton_.estimate();
        metric_.project(*space_, estimate_);
        if (decides(estimate_, error)) return true;
      }
      newton_.move_to(newton_.estimate());
    }
    return false;
  }

  double delta_, ridge_;
  Bracket slopes_;
  Likelihood likelihood_;
  Matrix gram_;
  double trials_ = 0;

  Metric metric_;  // of V
  double rho_ = 0;
  bool fresh_ = false, solved_ = false;  // the two above; `centre_`
  NewtonEstimate newton_;
  Vector centre_, estimate_;
  std::vector<ScoredArm> contenders_;
};

}  // namespace

std::shared_ptr<EllipsoidalRival> make_glmucb(FamilyPtr family, SpacePtr space, double delta,
                                              double ridge) {
  if (!is_bernoulli(*family) && !family->is_quadratic()) {
    fail(GlmUcb::kName, " is for Bernoulli and Gaussian rewards only, but the family is ",
         family->name());
  }
  require_ball(GlmUcb::kName, *space);
  check_delta(delta);
  check_positive("ridge", ridge);
  return std::make_shared<GlmUcb>(std::move(family), std::move(space), delta, ridge);
}

}  // namespace anyglm
