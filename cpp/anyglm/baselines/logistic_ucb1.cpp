// Logistic-UCB-1 (Faury, Abeille, Calauzenes and Fercoq, ICML 2020), with kappa = 1 / c. In the
// theorem the ridge is lam = d log T, V = G + kappa lam I, and
//
//   rho = sqrt(kappa (4 + 8 S)) gamma / 4,
//   gamma = sqrt(lam) (S + 1/2) + (2 / sqrt(lam)) log((2^d / delta) (1 + n / (4 d lam))^(d/2)).
//
// The published experiments take lam = d log(2 + n), V = G + d I and no projection. With H the
// fit's Hessian and q = log(1/delta) + log det(H / lam) / 2, they have
//
//   rho = sqrt(kappa) min(sqrt(1 + 2 S) gamma, gamma + gamma^2 / sqrt(lam)) / 4 + sqrt(lam) S,
//   gamma = min(sqrt(lam) / 2 + 2 q / sqrt(lam), 1 + q).
//
// Their q has one more term, which falls like 1 / n and is left out.
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/band_rival.hpp"

namespace anyglm {
namespace {

class LogisticUcb1 final : public RidgeBandRival {
 public:
  using RidgeBandRival::RidgeBandRival;

 private:
  double ridge() const override {
    return constants_.adapts ? double(dim()) * std::log(2 + trials_) : constants_.ridge;
  }

  double rho(double gain) const override {
    const double s = space_->radius(), d = double(dim()), root = std::sqrt(ridge());
    const double scale = 1 / (4 * std::sqrt(constants_.slopes.lower));
    if (constants_.adapts) {
      const double q = gain / 2 - std::log(constants_.delta);
      const double gamma = std::min(root / 2 + 2 * q / root, 1 + q);
      return scale * gamma * std::min(std::sqrt(1 + 2 * s), 1 + gamma / root) + root * s;
    }
    const double q = d / 2 * std::log(4 + trials_ / (d * ridge())) - std::log(constants_.delta);
    return scale * std::sqrt(4 + 8 * s) * (root * (s + 0.5) + 2 * q / root);
  }
};

}  // namespace

EllipsoidalPtr make_logistic_ucb1(FamilyPtr family, SpacePtr space, double delta, Index horizon,
                                  bool published) {
  constexpr const char* kName = "LogisticUCB1";
  require_bernoulli(kName, *family);
  require_ball(kName, *space);
  const Bracket slopes = invertible_slope_range(kName, *family, space->radius());
  const double d = double(space->dim()), ridge = d * std::max(1.0, std::log(double(horizon)));
  const RidgeBandRival::Constants constants = {
      kName, slopes, delta, ridge, published ? d : ridge / slopes.lower, !published, published};
  return std::make_shared<LogisticUcb1>(std::move(family), std::move(space), constants);
}

}  // namespace anyglm
