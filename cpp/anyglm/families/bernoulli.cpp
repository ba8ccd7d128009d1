// Successes in w trials: m(z) = log(1 + e^z).
#include <algorithm>

#include "anyglm/families/built_in.hpp"
#include "anyglm/families/scalar_formulas.hpp"

namespace anyglm {
namespace {

class LogisticTerm final : public Term {
 public:
  const kernel::Passes& passes(const kernel::Table& table) const override { return table.logistic; }
  bool is_quadratic() const override { return false; }

  void evaluate(double z, double* m, double* mean, double* slope) const override {
    if (m) *m = softplus(z);
    if (!mean && !slope) return;
    const double odds = std::exp(-std::abs(z));  // one exponential serves both sigmoids
    const double larger = 1 / (1 + odds), smaller = odds / (1 + odds);
    if (mean) *mean = z > 0 ? larger : smaller;
    if (slope) *slope = larger * smaller;
  }

  double skew(double mean) const override { return 1 - 2 * mean; }

  MeanRange mean_range(double centre, double reach) const override {
    const double high = sigmoid(centre + reach);
    return {centre == 0 ? 1 - high : sigmoid(centre - reach), high};
  }

  Wide saturated_loss(Wide w, Wide r) const override {
    const Wide rarer = std::min(r, w - r);
    return entropy(rarer, w) - (w - rarer) * log1p(-rarer / w);
  }

  // The row is unchanged by z -> -z, r -> w - r, which keeps the summands small.
  WideLoss wide_loss(Wide z, Wide w, Wide r, double) const override {
    const Wide sign = z > 0 ? -1 : 1;
    if (z > 0) r = w - r;
    z *= sign;
    const Wide partition = w * softplus(z), least = saturated_loss(w, r);
    const Wide residual = w * sigmoid(z) - r;
    return {partition - r * z - least, sign * residual, partition + r * (1 + abs(z)) + abs(least),
            abs(residual) + 2 * r};
  }

  double stiffness(TermRow row) const override {
    return 1 + std::min(row.r, std::abs(row.w - row.r));
  }
};

const LogisticTerm kLogisticTerm;

class Bernoulli final : public CanonicalFamily {
 public:
  Bernoulli() : CanonicalFamily({"Bernoulli", &kLogisticTerm, 1, 1.0, true}) {}

  void evaluate(const double* z, Index count, double* m, double* mean,
                double* slope) const override {
    evaluate_by(kLogisticTerm, z, count, m, mean, slope);
  }

  void check_response(Index row, double w, double r) const override {
    if (r >= 0 && r <= w) return;
    refuse_response(row, r, "Bernoulli successes must lie between 0 and the trials (exposure), ",
                    w);
  }

  double cancelling_size(TermRow row) const override { return std::max(row.w, row.r); }

  double sample(double, double mean, std::uint64_t noise) const override {
    return Random::to_uniform(noise) < mean;
  }
};

}  // namespace

const Term& logistic_term() { return kLogisticTerm; }

std::shared_ptr<Family> make_bernoulli() { return std::make_shared<Bernoulli>(); }

}  // namespace anyglm
