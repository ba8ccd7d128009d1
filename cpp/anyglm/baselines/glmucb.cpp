// GLM-UCB (Filippi, Cappe, Garivier and Szepesvari, NeurIPS 2010), in the regularised form of
// Faury's thesis. th minimises g L + ridge ||theta||^2 / 2, V = G + (ridge / c) I, and
//
//   rho = (2 C / c) (sqrt(ridge c) S + sigma sqrt(d log((1 + (n + 1) c / ridge) / delta))).
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/band_rival.hpp"
#include "anyglm/common/errors.hpp"

namespace anyglm {
namespace {

class GlmUcb final : public RidgeBandRival {
 public:
  GlmUcb(const FamilyPtr& family, SpacePtr space, double delta, double ridge, Bracket slopes)
      : RidgeBandRival(
            family, std::move(space),
            {"GLMUCB", slopes, delta, ridge / family->dispersion(), ridge / slopes.lower, true}),
        ridge_(ridge) {}

 private:
  double rho(double) const override {
    const auto [c, most] = constants_.slopes;
    const double growth = std::log1p((trials_ + 1) * c / ridge_) - std::log(constants_.delta);
    return 2 * most / c *
           (std::sqrt(ridge_ * c) * space_->radius() +
            noise_scale(*family_) * std::sqrt(double(dim()) * growth));
  }

  double ridge_;
};

}  // namespace

EllipsoidalPtr make_glmucb(FamilyPtr family, SpacePtr space, double delta, double ridge) {
  require_sub_gaussian("GLMUCB", *family);
  require_ball("GLMUCB", *space);
  check_positive("ridge", ridge);
  const Bracket slopes = invertible_slope_range("GLMUCB", *family, space->radius());
  return std::make_shared<GlmUcb>(family, std::move(space), delta, ridge, slopes);
}

}  // namespace anyglm
