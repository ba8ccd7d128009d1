// A count with mean e^z and variance mean + mean^2 / k. A total over w units has shape w k, and the
// loss (r + w k) log(1 + e^z') - r z' with z' = z - log k: a logistic term of r + w k trials.
#include <cmath>

#include "anyglm/families/built_in.hpp"
#include "anyglm/families/scalar_formulas.hpp"

namespace anyglm {
namespace {

class NegativeBinomial final : public Family {
 public:
  explicit NegativeBinomial(double shape)
      : Family({"NegativeBinomial", &logistic_term(), 1, 1.0, true}, Mapping{1, -std::log(shape)}),
        shape_(shape) {}

  void evaluate(const double* z, Index count, double* m, double* mean,
                double* slope) const override {
    for (Index i = 0; i < count; ++i) {
      if (m) m[i] = shape_ * softplus(z[i] + mapping().shift);
      if (mean) mean[i] = std::exp(z[i]);
      if (slope) slope[i] = std::exp(z[i]);
    }
  }

  double variance(double mean, double) const override { return mean + square(mean) / shape_; }

  void check_response(Index row, double, double r) const override {
    if (r < 0) refuse_response(row, r, "a negative binomial count must not be negative");
  }

  TermRow term_row(double w, double r) const override { return {r + w * shape_, r}; }

  // A large shape adds trials at tiny odds, which cancel nothing.
  double cancelling_size(TermRow row) const override { return row.r; }

  // A Poisson count whose mean is drawn from a gamma distribution.
  double sample(double z, double mean, std::uint64_t noise) const override {
    Random random(noise);
    const double rate = mean * random.gamma(shape_) / shape_;
    if (!(rate <= Random::kLargestPoissonMean)) {
      fail("cannot draw a negative binomial count with mean exp(", z, ")");
    }
    return random.poisson(rate);
  }

 private:
  double shape_;
};

}  // namespace

std::shared_ptr<Family> make_negative_binomial(double shape) {
  check_positive("shape", shape);
  return std::make_shared<NegativeBinomial>(shape);
}

}  // namespace anyglm
