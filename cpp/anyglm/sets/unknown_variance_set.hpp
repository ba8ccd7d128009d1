// The mixture set for Gaussian responses of unknown variance. The likelihood has g = 1, so L is
// half the sum of squared residuals. docs/theory/unknown-variance.md derives what follows.
//
// Each pair (theta0, sigma0) is tested by a mixture over sigma0^2 / sigma^2 ~ Gamma(a, rate b) and
// theta ~ N(0, c sigma^2 I). With N = n / 2 and P = min of L + ||theta||^2 / 2c, the least log
// evidence over sigma0, at rho = L(theta0) / P <= (a + N) / b, is
//
//   (a + N) log rho - b (rho - 1) - log det(I + c H) / 2 + a log(b / a) + a - b
//       - log(1 + N / a) / 2 + stirling(a + N) - stirling(a),
//
// where stirling is the remainder of Stirling's formula for log Gamma. Several (a, b) and c share
// the prior's weight. The set holds each theta0 that none rejects: those with L(theta0) <= U.
#pragma once

#include "anyglm/sets/sublevel_set.hpp"

namespace anyglm {

class AnchorPrior;

class UnknownVarianceSet : public SublevelSet {
 public:
  // The prior scale is in units of sigma: its square is the c of greatest weight.
  UnknownVarianceSet(SetSettings settings, std::optional<double> prior_scale);
  // Starts from these rows, with the anchors' grid of priors in place of that of c.
  UnknownVarianceSet(SetSettings settings, std::shared_ptr<const AnchorPrior> prior,
                     Likelihood rows);

  double prior_scale() const { return prior_scale_; }
  void archive(Archive& archive) override;

 protected:
  void absorb(const Batch& batch) override { likelihood_.append(batch); }
  Level level() override { return {totals().level, false}; }

 private:
  // What the evidence depends on, for the c that suits the rows.
  struct Totals {
    double half_rows;  // N
    double penalized;  // at least P; infinite while the rows show no scale
    double cost;       // at least log det(I + c H) / 2 - log(the weight of c)
    double level;      // U
  };

  double p_value_at(double least_loss) override;
  const Totals& totals();

  double prior_scale_;
  std::shared_ptr<const AnchorPrior> anchor_prior_;
  Totals totals_ = {};
  Index totalled_rows_ = -1;
};

}  // namespace anyglm
