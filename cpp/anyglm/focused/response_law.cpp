#include "anyglm/focused/response_law.hpp"

#include <algorithm>

#include "anyglm/focused/tuning.hpp"
#include "anyglm/likelihood/concordance.hpp"

namespace anyglm {
namespace {

// From |mu'''| <= mu' and mu'(z + y) <= mu'(z) e^|y|. It is exact for e^z.
double exponential_bend_error(double slope, double reach) {
  return (slope + margin::kNotZero) * (2 * remainder_factor(reach) - 1);
}

class BoundedLaw final : public ResponseLaw {
  double weight_unit() const override { return 1; }

  void bet(Ledger& ledger, double weight, double guess, double w, double r) const override {
    ledger.add_bounded(weight, guess, r, w);
  }

  double bend(double mean, double slope) const override { return slope * (1 - 2 * mean); }

  // |mu'' / mu'| = tanh(|z| / 2) <= |z| / 2.
  double least_curvature(double z, double slope, double reach) const override {
    return 2 * slope * remainder_factor(-reach * std::min(1.0, (std::abs(z) + reach) / 2));
  }

  // Lagrange's remainder. mu''' = s (1 - 6 s) is a parabola in s = mu', with its top at s = 1/12.
  double bend_error(double z, double slope, double reach) const override {
    const auto slope_at = [](double distance) {
      const double odds = std::exp(-distance);
      return odds / square(1 + odds);
    };
    const auto third = [](double s) { return std::abs(s * (1 - 6 * s)); };
    // mu' changes by a factor of at most e^reach <= 1 / (1 - reach).
    const bool near = reach < tuning::kShortReach;
    const double low = near ? slope * (1 - reach) : slope_at(std::abs(z) + reach);
    const double high =
        near ? std::min(0.25, slope / (1 - reach)) : slope_at(std::max(0.0, std::abs(z) - reach));
    const double largest =
        std::max({third(low), third(high), third(std::min(std::max(1.0 / 12, low), high))});
    return std::min(exponential_bend_error(slope, reach),
                    reach / 3 * (largest + margin::kClosedForm * high));
  }
};

class CountLaw final : public ResponseLaw {
  double weight_unit() const override { return 1; }

  void bet(Ledger& ledger, double weight, double, double, double r) const override {
    ledger.add_count(weight, r);
  }

  double bend(double, double slope) const override { return slope; }

  double least_curvature(double, double slope, double reach) const override {
    return 2 * slope * remainder_factor(-reach);
  }

  double bend_error(double, double slope, double reach) const override {
    return exponential_bend_error(slope, reach);
  }
};

class NormalLaw final : public ResponseLaw {
 public:
  explicit NormalLaw(double variance) : variance_(variance) {}

 private:
  double weight_unit() const override { return 1 / std::sqrt(variance_); }

  void bet(Ledger& ledger, double weight, double, double w, double r) const override {
    ledger.add_normal(weight, r, w * variance_);
  }

  double bend(double, double) const override { return 0; }
  double least_curvature(double, double, double) const override { return 1; }
  double bend_error(double, double, double) const override { return 0; }

  double variance_;
};

}  // namespace

std::unique_ptr<const ResponseLaw> ResponseLaw::of(const Family& family) {
  family.require_dispersion("a focused interval");
  if (family.is_canonical()) {
    if (family.term() == &logistic_term()) return std::make_unique<BoundedLaw>();
    if (family.term() == &exponential_term()) return std::make_unique<CountLaw>();
    if (family.term() == &square_term()) return std::make_unique<NormalLaw>(family.dispersion());
  }
  fail(
      "a focused interval needs the Bernoulli or Poisson family, or the Gaussian with a known "
      "sigma; there is no betting bound for ",
      family.name());
}

}  // namespace anyglm
