// OFUL (Abbasi-Yadkori, Pal and Szepesvari, NeurIPS 2011). With V = G + ridge I, the centre is
// V^-1 sum r x and the radius sigma sqrt(log det(V / ridge) + 2 log(1/delta)) + sqrt(ridge) S.
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/recursive_rival.hpp"
#include "anyglm/common/errors.hpp"

namespace anyglm {
namespace {

class Oful final : public RecursiveRival {
 public:
  using RecursiveRival::RecursiveRival;

  // On other families the mean is not linear, and the ellipsoid is not about theta.
  std::optional<bool> covers(const VectorView& theta) override {
    if (!family_->is_quadratic()) return std::nullopt;
    return RecursiveRival::covers(theta);
  }

 private:
  void step(State& state, const VectorView& x, double w, double r, Metric&) override {
    state.vector += r * x;
    add_outer_product(state.matrix, x, w);
  }

  const Vector& centre(const State& state, Metric& metric) const override {
    return metric.solve(view(state.vector));
  }

  double radius(const State&, const Vector&, const Metric& metric) const override {
    return noise_scale(*family_) * std::sqrt(gain(metric) + 2 * log_inverse_delta_) +
           std::sqrt(ridge_) * space_->radius();
  }
};

}  // namespace

EllipsoidalPtr make_oful(FamilyPtr family, SpacePtr space, double delta, double ridge) {
  space->require_bound("OFUL");
  check_positive("ridge", ridge);
  return std::make_shared<Oful>(std::move(family), std::move(space),
                                Oful::Constants{nullptr, delta, ridge});
}

}  // namespace anyglm
