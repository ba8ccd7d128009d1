// A positive amount with mean e^z and variance mean^2 / k. A total over w units has shape w k, and
// the loss k (r e^-z + w z): an exponential term in -z, with exposure k r and response k w.
#include <algorithm>
#include <cmath>

#include "anyglm/families/built_in.hpp"

namespace anyglm {
namespace {

class Gamma final : public Family {
 public:
  explicit Gamma(double shape)
      : Family({"Gamma", &exponential_term(), 1, 1.0, true}, Mapping{-1, 0}), shape_(shape) {}

  void evaluate(const double* z, Index count, double* m, double* mean,
                double* slope) const override {
    for (Index i = 0; i < count; ++i) {
      if (m) m[i] = shape_ * z[i];
      if (mean) mean[i] = std::exp(z[i]);
      if (slope) slope[i] = std::exp(z[i]);
    }
  }

  double variance(double mean, double) const override { return square(mean) / shape_; }

  void check_response(Index row, double, double r) const override {
    if (r >= kSmallest) return;
    refuse_response(row, r, "a gamma response must be positive, and at least ", kSmallest);
  }

  TermRow term_row(double w, double r) const override { return {shape_ * r, shape_ * w}; }

  // Near a good fit both parts are about k w, whatever the units of r.
  double cancelling_size(TermRow row) const override { return row.r; }

  double sample(double z, double mean, std::uint64_t noise) const override {
    const double amount = mean * Random(noise).gamma(shape_) / shape_;
    if (!(amount <= kMaxMagnitude)) fail("cannot draw a gamma response with mean exp(", z, ")");
    return std::max(amount, kSmallest);
  }

 private:
  static constexpr double kSmallest = 1e-200;  // times any shape, it is still a normal number

  double shape_;
};

}  // namespace

std::shared_ptr<Family> make_gamma(double shape) {
  check_positive("shape", shape);
  return std::make_shared<Gamma>(shape);
}

}  // namespace anyglm
