// ECOLog, after Faury, Abeille, Jun and Calauzenes (AISTATS 2022). With eta = 1 / (2 + 2 S), a row
// moves th to the minimiser over B of eta ||v - th||_W^2 + loss(v; r), and adds mu'(x.th) x x' to
// W. th_bar is the same step on loss(v; 0) + loss(v; 1), which does not depend on r.
//
// The default radius is not the paper's. Optimality of the step and self-concordance give
//
//   eta ||th - theta*||_W^2 <= eta S^2 + sum_s [loss_s(theta*) - loss_s(th after step s)],
//
// and by Ville's inequality sum_s loss_s(theta*) <= sum_s loss_s(th_bar_s) + log(1/delta).
//
// The published experiments start W at S I, take eta = 1/2, step to th_bar from the new th, and put
// the bonus on the mean. With t = n + 1, and E the sum of loss(th_bar) - loss(th), they have
//
//   radius^2 = 6 S^2 + (2 + S)^2 nu / 2 + 2 (2 + S) E + 4 log(1 + t),
//   nu = 1/2 + 2 log(2 sqrt(1 + t / (4 S)) / delta).
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/recursive_rival.hpp"
#include "anyglm/families/scalar_formulas.hpp"

namespace anyglm {
namespace {

class EcoLog final : public RecursiveRival {
 public:
  EcoLog(FamilyPtr family, const SpacePtr& space, double delta, bool published)
      : RecursiveRival(
            std::move(family), space,
            {"ECOLog", delta, published ? space->radius() : 1, published, published ? 1 : 0}),
        published_(published),
        inverse_eta_(published ? 2 : 2 + 2 * space->radius()) {}

 private:
  void step(State& state, const VectorView& x, double, double r, Metric& metric) override {
    metric.reset(state.matrix);
    direction_ = inverse_eta_ / 2 * metric.solve(x);
    const double z = proximal_step(state.vector, x, 1, r, metric);
    moved_ = point_;
    const double blind = proximal_step(published_ ? moved_ : state.vector, x, 2, 1, metric);
    state.vector = moved_;
    state.sums.array() += 1;  // n, if it is kept
    state.total += softplus(blind) - softplus(z) - r * (blind - z);
    add_outer_product(state.matrix, x, family_->slope(z));
  }

  // Leaves in `point_` the minimiser v for w trials with r successes, and returns x.v. It is the
  // projection of from - s direction, where s is the root of s - (w mu(x.v(s)) - r). That function
  // rises at a rate of at least 1, so its value also bounds the distance to the root.
  double proximal_step(const Vector& from, const VectorView& x, double w, double r,
                       Metric& metric) {
    double low = -r, high = w - r, s = 0, last_s = 0, last_excess = 0, z = 0;
    for (int iteration = 0; iteration < 200; ++iteration) {
      point_ = from - s * direction_;
      metric.project(*space_, point_);
      z = x.dot(point_);
      const double mean = sigmoid(z), excess = s - (w * mean - r);
      (excess > 0 ? high : low) = s;
      if (std::abs(excess) <= 1e-13 || high - low <= 4 * kEpsilon * std::abs(s)) break;
      const double rate = iteration == 0 ? 1 + w * mean * (1 - mean) * x.dot(direction_)
                                         : (excess - last_excess) / (s - last_s);
      const bool slow = iteration % 4 == 3 && std::abs(excess) > std::abs(last_excess) / 2;
      last_s = s, last_excess = excess;
      s -= excess / rate;  // the secant method, kept inside the bracket
      if (slow || !(s >= low && s <= high)) s = (low + high) / 2;
    }
    return z;
  }

  double radius(const State& state, const Vector&, const Metric&) const override {
    const double s = space_->radius();
    if (!published_) {
      return std::sqrt(
          std::max(0.0, square(s) + inverse_eta_ * (log_inverse_delta_ + state.total)));
    }
    const double t = state.sums[0] + 1, nu = 0.5 + std::log(4 + t / s) + 2 * log_inverse_delta_;
    const double learned = (2 + s) * ((2 + s) * nu / 2 + 2 * state.total);
    return std::sqrt(std::max(0.0, 6 * square(s) + learned + 4 * std::log1p(t)));
  }

  bool published_;
  double inverse_eta_;
  Vector direction_, point_, moved_;
};

}  // namespace

EllipsoidalPtr make_ecolog(FamilyPtr family, SpacePtr space, double delta, bool published) {
  require_bernoulli("ECOLog", *family);
  return std::make_shared<EcoLog>(std::move(family), space, delta, published);
}

}  // namespace anyglm
