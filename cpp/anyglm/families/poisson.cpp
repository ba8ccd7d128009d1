// A count over an exposure w: m(z) = e^z.
#include <algorithm>

#include "anyglm/families/built_in.hpp"
#include "anyglm/families/scalar_formulas.hpp"

namespace anyglm {
namespace {

class ExponentialTerm final : public Term {
 public:
  const kernel::Passes& passes(const kernel::Table& table) const override {
    return table.exponential;
  }
  bool is_quadratic() const override { return false; }

  void evaluate(double z, double* m, double* mean, double* slope) const override {
    const double rate = std::exp(z);
    if (m) *m = rate;
    if (mean) *mean = rate;
    if (slope) *slope = rate;
  }

  double skew(double) const override { return 1; }

  MeanRange mean_range(double centre, double reach) const override {
    constexpr double kLargestExponent = 300;
    if (centre + reach > kLargestExponent) return {0, centre + reach, true};
    const double high = std::exp(centre + reach);
    return {centre == 0 ? 1 / high : std::exp(centre - reach), high};
  }

  Wide saturated_loss(Wide w, Wide r) const override { return r + entropy(r, w); }

  WideLoss wide_loss(Wide z, Wide w, Wide r, double) const override {
    const Wide exact_fit = kExactFitShare * w * abs(z);
    if (!(r > 0)) {
      const Wide mean = w * exp(z);
      return {mean, mean, mean, mean + exact_fit};
    }
    // The deviance, in which nothing large cancels.
    const Wide best = log_ratio(r, w), growth = expm1(z - best), residual = r * growth;
    return {r * (growth - (z - best)), residual,
            (abs(residual) + r * abs(z - best)) * (1 + abs(best)), abs(residual) + exact_fit};
  }

  double stiffness(TermRow row) const override { return 1 + row.r; }
};

const ExponentialTerm kExponentialTerm;

class Poisson final : public CanonicalFamily {
 public:
  Poisson() : CanonicalFamily({"Poisson", &kExponentialTerm, 1, 1.0, true}) {}

  void evaluate(const double* z, Index count, double* m, double* mean,
                double* slope) const override {
    evaluate_by(kExponentialTerm, z, count, m, mean, slope);
  }

  void check_response(Index row, double, double r) const override {
    if (r < 0) refuse_response(row, r, "a Poisson count must not be negative");
  }

  double cancelling_size(TermRow row) const override { return std::max(row.w, row.r); }

  double sample(double z, double mean, std::uint64_t noise) const override {
    if (!(mean <= Random::kLargestPoissonMean)) {
      fail("cannot draw a Poisson count with mean exp(", z, ")");
    }
    return Random(noise).poisson(mean);
  }
};

}  // namespace

const Term& exponential_term() { return kExponentialTerm; }

std::shared_ptr<Family> make_poisson() { return std::make_shared<Poisson>(); }

}  // namespace anyglm
