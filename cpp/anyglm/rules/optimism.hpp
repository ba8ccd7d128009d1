// Plays the arm with the highest upper end: the largest x.theta over its confidence set.
#pragma once

#include "anyglm/rules/rule.hpp"

namespace anyglm {

struct BestArm {
  Vector arm;
  double score;
  double gap;      // no arm beats this one by more
  bool converged;  // the arm is the best, to the tolerance
};

class Optimism final : public Rule {
 public:
  void scores(Offer& arms, double* out) override;
  Index select(Offer& arms) override;
  std::vector<Index> select_top(Offer& arms, Index count) override;
  Vector select_from(Offer& offer, const Space& arms) override;
  bool reads_fit() const override { return false; }
  std::shared_ptr<Rule> fresh() const override { return std::make_shared<Optimism>(); }

  // The arm of `select_from`, with its certificate.
  static BestArm best_arm(Offer& offer, const Space& arms);

 private:
  std::vector<Index> select_by_table(Offer& arms, Index count);

  ScoreTable table_;
};

}  // namespace anyglm
