// The normal distribution P of the mixture's threshold, kept up as rows come. Between fits it is
// fixed, and a row adds one term to the bound of normal_fit.hpp. The rows alone decide when to fit.
#pragma once

#include "anyglm/sets/normal_fit.hpp"
#include "anyglm/sets/refit_schedule.hpp"

namespace anyglm {

// The owner appends rows to the likelihood: as far as `last_certain_fit` at once, and then it calls
// `fit_from_scratch`; otherwise one at a time, each with `follow_last_row`. If either throws, it
// can be called again.
class Posterior {
 public:
  // If the likelihood has rows already, a fit from scratch is due at once.
  Posterior(const Likelihood& likelihood, const Prior& prior);

  // Rounded up. It needs every row followed, and no fit due.
  double bound() const { return bound_; }
  const Vector& mean() const { return mean_; }

  // The last row count up to `rows` at which a fit from scratch is known to be due, or 0.
  Index last_certain_fit(Index rows) const {
    if (rows < next_fit_) return 0;
    if (rows < schedule_.chain_end()) return next_fit_;
    return schedule_.last_certain_fit(std::max(next_fit_, schedule_.chain_end()), rows);
  }
  void fit_from_scratch();

  // Takes in the likelihood's newest row, unless that is done or a fit from scratch will do it.
  void follow_last_row();

  void archive(Archive& archive);

 private:
  void add_last_row();
  double expected_gain();
  bool wants_link();
  bool wants_early_fit();
  void adopt(NormalFit fit);
  void derive_from_fit(double divergence);

  const Likelihood& likelihood_;
  const Prior& prior_;
  RefitSchedule schedule_;
  Vector mean_;
  Matrix precision_, root_;  // P is defined by root_: Sigma = root' root
  double bound_ = 0, divergence_ = 0;

  Index rows_ = 0, rows_at_fit_ = 0;
  Index next_fit_;         // from scratch
  bool link_due_ = false;  // the next fit of the chain
  Vector drift_;           // the gradient in a of the terms added since the fit
  double leverage_ = 0;    // their curvature, relative to P's
  double work_ = 0;        // rows visited by the chain

  Vector padded_scales_;  // the column scales that `spread_` was made for
  Vector whitened_;
  kernel::Spread spread_ = {};
};

}  // namespace anyglm
