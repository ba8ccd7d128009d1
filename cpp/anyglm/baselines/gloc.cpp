// GLOC (Jun, Bhargava, Nowak and Willett, NeurIPS 2017). An online Newton step th predicts each
// row, z = x.th, and the set is centred on the ridge regression of those predictions. With
// V = G + d I and e = mu(z) - r, a row moves th to the projection of th - (e / c) V^-1 x. The
// step's regret is at most R = 2 c d S^2 + sum e^2 x' V^-1 x / (2 c), and with q = (sigma / c)^2
//
//   radius^2 = 1 + 4 R / c + 8 q log((2 / delta) sqrt(1 + 2 R / c + 4 q^2 / delta^2))
//              + d S^2 - (sum z^2 - centre.sum z x).
//
// The published experiments have S for sigma, and put the bonus on the mean; so does that preset.
// Their code also leaves out the second line, centres the set on th, and scales th to the length S
// after every step. The preset follows none of these three.
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/recursive_rival.hpp"

namespace anyglm {
namespace {

class Gloc final : public RecursiveRival {
 public:
  Gloc(FamilyPtr family, SpacePtr space, double delta, bool published, Index dim)
      : RecursiveRival(std::move(family), std::move(space),
                       {"GLOC", delta, double(dim), published, dim + 1}),
        slope_(invertible_slope_range("GLOC", *family_, space_->radius()).lower),
        noise_(published ? space_->radius() : noise_scale(*family_)) {}

 private:
  // The sums are those of z x and of z^2, and the total is that of e^2 x' V^-1 x.
  void step(State& state, const VectorView& x, double, double r, Metric& metric) override {
    const double z = x.dot(state.vector), error = family_->mean(z) - r;
    add_outer_product(state.matrix, x, 1);
    metric.reset(state.matrix);
    state.total += square(error) * metric.leverage(x);
    state.sums.head(dim()) += z * x;
    state.sums[dim()] += square(z);
    metric.descend(*space_, state.vector, x, error / slope_);
  }

  const Vector& centre(const State& state, Metric& metric) const override {
    return metric.solve({state.sums.data(), dim()});
  }

  double radius(const State& state, const Vector& centre, const Metric&) const override {
    const double prior = ridge_ * square(space_->radius()), q = square(noise_ / slope_);
    const double regret = 2 * prior + state.total / (2 * square(slope_));  // R / c
    const double log_root =
        std::log(std::hypot(std::sqrt(1 + 2 * regret), 2 * q * std::exp(log_inverse_delta_)));
    const double residual = state.sums[dim()] - centre.dot(state.sums.head(dim()));
    const double noise = 8 * q * (std::log(2.0) + log_inverse_delta_ + log_root);
    return std::sqrt(std::max(0.0, 1 + 4 * regret + noise + prior - residual));
  }

  double slope_, noise_;  // c and sigma
};

}  // namespace

EllipsoidalPtr make_gloc(FamilyPtr family, SpacePtr space, double delta, bool published) {
  require_sub_gaussian("GLOC", *family);
  if (published) require_bernoulli("GLOC with preset='published'", *family);
  const Index dim = space->dim();
  return std::make_shared<Gloc>(std::move(family), std::move(space), delta, published, dim);
}

}  // namespace anyglm
