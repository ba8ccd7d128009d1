// Thompson sampling that forgets. It keeps a normal approximation N(th, P^-1) to the posterior, and
// plays greedily on a draw from N(th, a^2 P^-1). Before each row the evidence so far is multiplied
// by the discount gamma, while the prior keeps its weight:
//
//   P' = gamma P + (1 - gamma) ridge I,   th' = th - (1 - gamma) ridge P'^-1 th.
//
// The row then moves th' to the minimiser of ||v - th'||_P'^2 / 2 + loss(v), and adds the loss's
// Hessian there to P'. For Gaussian rewards this is the discounted ridge regression.
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/randomized_rival.hpp"
#include "anyglm/baselines/recursive_rival.hpp"
#include "anyglm/common/errors.hpp"

namespace anyglm {
namespace {

class DiscountedFit final : public RecursiveRival {
 public:
  DiscountedFit(FamilyPtr family, SpacePtr space, double discount, double ridge, double scale)
      : RecursiveRival(std::move(family), std::move(space), {nullptr, 0.5, ridge}),
        discount_(discount),
        scale_(scale) {}

  Vector draw(Random& random) {
    refresh();
    Vector normals(dim());
    random.fill_normal(normals.data(), dim());
    metric_.inverse_root(root_);
    return centre_ + radius_ * root_.transpose().lazyProduct(normals);
  }

 private:
  void step(State& state, const VectorView& x, double w, double r, Metric& metric) override {
    const double pull = (1 - discount_) * ridge_;
    state.matrix *= discount_;
    state.matrix.diagonal().array() += pull;
    metric.reset(state.matrix);
    state.vector -= pull * metric.solve(view(state.vector));
    const double g = family_->dispersion(), start = x.dot(state.vector), q = metric.leverage(x);
    if (q == 0) return;
    const double z = fitted_predictor(start, q / g, w, r);
    state.vector += (z - start) / q * metric.solve(x);
    add_outer_product(state.matrix, x, family_->row_loss(z, w, r).second / g);
  }

  // The root of z - start + q loss'(z), which rises. Newton's steps find it, and bisection takes
  // over where they leave the bracket or slow down, as they do on an exponential.
  double fitted_predictor(double start, double q, double w, double r) const {
    double z = start, low = -kMaxMagnitude, high = kMaxMagnitude, last_step = kInfinity;
    for (int iteration = 0; iteration < 400; ++iteration) {
      const Family::RowLoss loss = family_->row_loss(z, w, r);
      const double excess = z - start + q * loss.first;
      (excess > 0 ? high : low) = z;
      low = std::max(low, z - std::abs(excess)), high = std::min(high, z + std::abs(excess));
      double step = -excess / (1 + q * loss.second);
      if (std::abs(step) <= 1e-9 * (1 + std::abs(z)) && std::isfinite(loss.second)) return z + step;
      if (!(z + step >= low && z + step <= high && std::abs(step) < last_step / 2)) {
        step = (low + high) / 2 - z;
      }
      z += step, last_step = std::abs(step);
    }
    return z;
  }

  double radius(const State&, const Vector&, const Metric&) const override { return scale_; }

  double discount_, scale_;
  Matrix root_;
};

class DiscountedThompson final : public SamplingRival {
 public:
  DiscountedThompson(FamilyPtr family, SpacePtr space, double discount, double ridge, double scale)
      : SamplingRival(std::move(family), std::move(space)),
        fit_(family_, space_, discount, ridge, scale) {}

  void update(const Batch& batch) override { fit_.update(batch); }

  void archive(Archive& archive) override {
    SamplingRival::archive(archive);
    fit_.archive(archive);
  }

 private:
  Vector draw_parameter(Random& random) override { return fit_.draw(random); }

  DiscountedFit fit_;
};

}  // namespace

std::shared_ptr<Policy> make_discounted_thompson(FamilyPtr family, SpacePtr space, double discount,
                                                 double ridge, double scale) {
  require_whole_line("DiscountedThompson", *family);
  if (!(discount > 0 && discount <= 1))
    fail("discount must be above 0 and at most 1, got ", discount);
  check_positive("ridge", ridge);
  check_positive("scale", scale);
  return std::make_shared<DiscountedThompson>(std::move(family), std::move(space), discount, ridge,
                                              scale);
}

}  // namespace anyglm
