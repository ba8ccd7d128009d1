// The sum of w observations with standard deviation sigma: m(z) = z^2 / 2 and g = sigma^2.
#include <cmath>

#include "anyglm/families/built_in.hpp"

namespace anyglm {
namespace {

// A stored row holds y = r / w, and its loss is w (z - y)^2 / 2.
class SquareTerm final : public Term {
 public:
  const kernel::Passes& passes(const kernel::Table& table) const override { return table.square; }
  bool is_quadratic() const override { return true; }

  void evaluate(double z, double* m, double* mean, double* slope) const override {
    if (m) *m = square(z) / 2;
    if (mean) *mean = z;
    if (slope) *slope = 1;
  }

  double skew(double) const override { return 0; }

  MeanRange mean_range(double centre, double reach) const override {
    return {centre - reach, centre + reach};
  }

  Wide saturated_loss(Wide, Wide) const override { return 0; }

  WideLoss wide_loss(Wide z, Wide w, Wide y, double dispersion) const override {
    const Wide residual = w * (z - y) / dispersion, loss = residual * (z - y) / 2;
    return {loss, residual, loss, abs(residual) + kExactFitShare * w * abs(z)};
  }

  double stiffness(TermRow row) const override { return row.w; }
};

const SquareTerm kSquareTerm;

class Gaussian final : public CanonicalFamily {
 public:
  explicit Gaussian(double sigma, bool known)
      : CanonicalFamily({"Gaussian", &kSquareTerm, square(sigma), 0.0, true, known}),
        sigma_(sigma) {}

  void evaluate(const double* z, Index count, double* m, double* mean,
                double* slope) const override {
    evaluate_by(kSquareTerm, z, count, m, mean, slope);
  }

  void check_response(Index, double, double) const override {}
  double cancelling_size(TermRow) const override { return 0; }  // a sum of squares

  double sample(double, double mean, std::uint64_t noise) const override {
    require_dispersion("drawing a response");
    return mean + sigma_ * Random(noise).normal();
  }

 private:
  double sigma_;
};

}  // namespace

const Term& square_term() { return kSquareTerm; }

std::shared_ptr<Family> make_gaussian(std::optional<double> sigma) {
  if (sigma) check_positive("sigma", *sigma);
  return std::make_shared<Gaussian>(sigma.value_or(1), sigma.has_value());
}

}  // namespace anyglm
