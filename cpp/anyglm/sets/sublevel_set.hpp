// A confidence set of the form {theta in the space : L(theta) <= U}. A subclass supplies U.
#pragma once

#include "anyglm/lazy/lazy_sublevel.hpp"
#include "anyglm/sets/confidence_set.hpp"

namespace anyglm {

// What a test holds against its null, x.theta = value, or >= value, or <= value.
enum class Alternative { kTwoSided, kLess, kGreater };

class SublevelSet : public ConfidenceSet {
 public:
  explicit SublevelSet(SetSettings settings);

  std::optional<Level> sublevel() override { return level(); }
  double squared_radius() override;
  bool is_empty() override;
  void contains(const RowsView& thetas, bool* inside) override;
  bool covers(const VectorView& theta) override;
  Maximum maximize(const VectorView& x) override;
  void upper_ends(const RowsView& xs, double* out) override;
  void shortlist(const RowsView& arms, Shortlist& out) override;
  std::unique_ptr<LazyScores> scores(const RowsView& arms) override {
    const Level bound = level();
    return lazy().scores(arms, bound, tolerance());
  }

  // At least U less the least loss.
  double depth() {
    const Level bound = level();
    if (bound.above_least_loss) return bound.value;
    return std::nextafter(bound.value + bound.doubt - fit().least_loss.lower, kInfinity);
  }

  // The least delta whose set would exclude the whole null.
  virtual double p_value(const VectorView& x, double value, Alternative alternative);

  // For a set whose ball only stands in for no bound: see slack_mle.hpp.
  void mark_slack_ball() { slack_ball_ = true; }

 protected:
  Fit solve_fit() override;

  // U, less the likelihood's offset, once every row is in the likelihood.
  virtual Level level() = 0;

  // The p-value of a null with this least loss. By default U is log(1/delta) plus a part free of
  // delta, so it is min(1, delta exp(U - least loss)).
  virtual double p_value_at(double least_loss);

 private:
  LazySublevel& lazy();
  Level level_with_a_point();

  std::unique_ptr<LazySublevel> lazy_;
  Expansion<kAnyDim> watched_;  // the parameter last given to `covers`
  bool watched_in_space_ = false, slack_ball_ = false;
};

}  // namespace anyglm
