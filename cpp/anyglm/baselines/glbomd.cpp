// GLB-OMD (Zhang, Xu, Zhao and Sugiyama, NeurIPS 2025): one step of online mirror descent a row.
// With eta = 1 + R S, z = x.th and A = W + eta (mu'(z)/g) x x',
//
//   th = the projection onto B, in the norm of A, of th - eta ((mu(z) - r)/g) A^-1 x,
//   W += (mu'(x.th)/g) x x' at the new th,
//   radius^2 = 4 ridge S^2 + 2 eta log(1/delta) + d (6 eta^2 + eta) log(1 + C n / (ridge g)).
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/recursive_rival.hpp"

namespace anyglm {
namespace {

class GlbOmd final : public RecursiveRival {
 public:
  static constexpr const char* kName = "GLBOMD";

  GlbOmd(FamilyPtr family, SpacePtr space, double delta, double ridge, double eta, double curvature)
      : RecursiveRival(std::move(family), std::move(space), {kName, delta, ridge}),
        eta_(eta),
        curvature_(curvature) {}

 private:
  void step(State& state, const VectorView& x, double, double r, Metric& metric) override {
    const double g = family_->dispersion(), z = x.dot(state.vector);
    double mean, slope;
    family_->evaluate(&z, 1, nullptr, &mean, &slope);
    ahead_ = state.matrix;
    add_outer_product(ahead_, x, eta_ * slope / g);
    metric.reset(ahead_);
    metric.descend(*space_, state.vector, x, eta_ * (mean - r) / g);
    add_outer_product(state.matrix, x, family_->slope(x.dot(state.vector)) / g);
    state.total += 1;
  }

  double radius(const State& state, const Vector&, const Metric&) const override {
    const double growth = std::log1p(curvature_ * state.total / ridge_);
    return std::sqrt(4 * ridge_ * square(space_->radius()) + 2 * eta_ * log_inverse_delta_ +
                     double(dim()) * (6 * square(eta_) + eta_) * growth);
  }

  double eta_, curvature_;  // the latter is C / g
  Matrix ahead_;            // A
};

}  // namespace

EllipsoidalPtr make_glbomd(FamilyPtr family, SpacePtr space, double delta, bool tuned) {
  require_ball(GlbOmd::kName, *space);
  const double r = family->require_self_concordance(GlbOmd::kName);
  const double s = space->radius(), d = double(space->dim()), eta = 1 + r * s;
  const double curvature = slope_range(GlbOmd::kName, *family, s).upper / family->dispersion();
  const double theory = std::max(14 * d * eta * square(r), 6 * eta * r * s * curvature);
  const double ridge = tuned ? d : theory > 0 ? theory : 1;
  return std::make_shared<GlbOmd>(std::move(family), std::move(space), delta, ridge, eta,
                                  curvature);
}

}  // namespace anyglm
