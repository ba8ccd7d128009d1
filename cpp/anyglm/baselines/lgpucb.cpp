// LGP-UCB (Pasztor, Kassraie and Krause, NeurIPS 2024), on rows (phi, eps) of a feature map. With
// kappa = 1 / c and V = G + ridge kappa I, the band on the mean is sigmoid(phi.th) +- beta sd:
//
//   sd^2 = k(x, x) - k_x' (K + ridge kappa I)^-1 k_x = ridge kappa phi' V^-1 phi + eps^2,
//   beta = S + sqrt((kappa / ridge) (2 log(1/delta) + log det(V / (ridge kappa)))) / 2.
//
// Rows are learned with 0 for eps, so the last coordinate gives eps^2 and adds nothing to the
// determinant. Two terms extend the theorem to the rows that it leaves out:
//
// - A row's eps hides at most S eps / 4 of its mean. Like the noise, that enters through V^-1, and
//   adds sqrt((kappa / ridge) S^2 sum w eps^2) / 8 to beta.
// - If a row is longer than 1, the least slope c' can be below c. The Hessian is then still
//   at least c' V, so beta grows by c / c'.
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/band_rival.hpp"
#include "anyglm/common/errors.hpp"
#include "anyglm/rkhs/owned_batch.hpp"

namespace anyglm {
namespace {

class LgpUcb final : public RidgeBandRival {
 public:
  LgpUcb(FamilyPtr family, SpacePtr space, const Constants& constants, std::optional<double> beta)
      : RidgeBandRival(std::move(family), std::move(space), constants), beta_(beta) {}

  std::optional<bool> covers(const VectorView&) override { return std::nullopt; }
  std::optional<bool> covers_means(const RowsView& arms, const VectorView& means) override {
    return band_holds(arms, means);
  }

  void update(const Batch& batch) override {
    check_batch(batch, *family_, dim());
    learn(without_residuals(batch).rows());
    for (Index i = 0; i < batch.size(); ++i) hidden_ += batch.w(i) * square(batch.x(i)[dim() - 1]);
  }

  void archive(Archive& archive) override {
    archive_rows(archive);
    if (archive.reading() ? archive.has("hidden") : hidden_ > 0) archive.field("hidden", hidden_);
    if (!(hidden_ >= 0 && std::isfinite(hidden_))) Archive::damaged("hidden");
  }

 private:
  double rho(double gain) const override {
    const double s = space_->radius(), c = constants_.slopes.lower;
    const double errors =
        std::sqrt(gain - 2 * std::log(constants_.delta)) + s * std::sqrt(hidden_) / 4;
    const double least = family_->slope(s * std::max(1.0, likelihood_.largest_norm()));
    const double beta = (s + errors / (2 * std::sqrt(c * ridge()))) * c / std::max(least, 1e-100);
    return beta_.value_or(beta) * std::sqrt(constants_.design_ridge);
  }

  std::optional<double> beta_;
  double hidden_ = 0;  // sum w eps^2
};

}  // namespace

std::shared_ptr<BandRival> make_lgpucb(FamilyPtr family, SpacePtr space, double delta, double ridge,
                                       std::optional<double> beta) {
  require_bernoulli("LGPUCB", *family);
  check_positive("ridge", ridge);
  if (beta) check_positive("beta", *beta);
  const Bracket slopes = invertible_slope_range("LGPUCB", *family, space->radius());
  const RidgeBandRival::Constants constants = {"LGPUCB", slopes, delta, ridge, ridge / slopes.lower,
                                               false};
  return std::make_shared<LgpUcb>(std::move(family), std::move(space), constants, beta);
}

}  // namespace anyglm
