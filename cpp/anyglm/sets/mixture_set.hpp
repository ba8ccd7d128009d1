// {theta in the space : L(theta) <= log(1/delta) + KL(P || Q) + (a bound on E_P L)}, for the prior
// Q = N(0, v I) and a fitted normal P. It is Lemma 3.3 of Lee, Yun and Jun with a better P.
#pragma once

#include "anyglm/sets/posterior.hpp"
#include "anyglm/sets/sublevel_set.hpp"
#include "anyglm/sets/waiting_rows.hpp"

namespace anyglm {

class MixtureSet : public SublevelSet {
 public:
  // The default prior scale is S / sqrt(d).
  MixtureSet(SetSettings settings, std::optional<double> prior_scale);
  // Starts from these rows, with any prior.
  MixtureSet(SetSettings settings, std::unique_ptr<const Prior> prior, Likelihood rows);

  std::optional<double> joinable_depth() override { return depth(); }

  double prior_scale() const { return prior_scale_; }
  Index rows_seen() const override;
  const Likelihood& likelihood() override;
  void archive(Archive& archive) override;

 protected:
  void absorb(const Batch& batch) override;
  Level level() override;

 private:
  void drain();
  bool gaussian() const { return family().is_quadratic(); }

  double prior_scale_, log_inverse_delta_;
  std::unique_ptr<const Prior> prior_;
  Posterior posterior_;
  WaitingRows waiting_;  // until a question is asked
  Index gaussian_rows_ = -1;
  double gaussian_bound_ = 0;
};

}  // namespace anyglm
