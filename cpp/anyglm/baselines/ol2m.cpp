// OL2M (Zhang, Yang, Jin, Xiao and Zhou, ICML 2016), with a step size of 1. For b = sigmoid(-S) / 2
// and Z = d I + (b / 2) G, a row moves th to the projection of th - (mu(x.th) - r) Z^-1 x, and
//
//   radius^2 = 8 S + d S^2 + (8 / b + 16 S / 3) log(2 ceil(2 log2 n) n^2 / delta)
//              + (2 / b) log det(Z / d).
//
// The published experiments put the bonus on the mean.
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/recursive_rival.hpp"

namespace anyglm {
namespace {

class Ol2m final : public RecursiveRival {
 public:
  Ol2m(FamilyPtr family, SpacePtr space, const Constants& constants)
      : RecursiveRival(std::move(family), std::move(space), constants),
        curvature_(family_->mean(-space_->radius()) / 2) {
    invertible_slope_range(constants.name, *family_, space_->radius());  // refuses too large an S
  }

 private:
  void step(State& state, const VectorView& x, double, double r, Metric& metric) override {
    add_outer_product(state.matrix, x, curvature_ / 2);
    metric.reset(state.matrix);
    metric.descend(*space_, state.vector, x, family_->mean(x.dot(state.vector)) - r);
    state.total += 1;
  }

  double radius(const State& state, const Vector&, const Metric& metric) const override {
    const double s = space_->radius(), n = std::max(2.0, state.total);
    const double tau = std::log(2 * std::ceil(2 * std::log2(n)) * n * n) + log_inverse_delta_;
    return std::sqrt(8 * s + ridge_ * square(s) + (8 / curvature_ + 16 * s / 3) * tau +
                     2 / curvature_ * gain(metric));
  }

  double curvature_;  // b
};

}  // namespace

EllipsoidalPtr make_ol2m(FamilyPtr family, SpacePtr space, double delta, bool published) {
  require_bernoulli("OL2M", *family);
  const RecursiveRival::Constants constants = {"OL2M", delta, double(space->dim()), published};
  return std::make_shared<Ol2m>(std::move(family), std::move(space), constants);
}

}  // namespace anyglm
