// Finds the best of a list of arms. The leader is the best under the fit, and wins once the data
// put every other arm's excess over it below `slack`. Only that stopping rule bears on the
// guarantee.
//
// Samples are planned by a normal approximation. With v_j the variance of arm j's deficit and z_j
// that deficit in standard errors, the search plays the arm that most lowers
//
//   sum over j of  c_j v_j,        c_j = exp(-z_j^2 / 2) (1 + z_j) / v_j,
//
// which is about the fall in the chance of error. docs/theory/best-arm.md has more.
#pragma once

#include "anyglm/beliefs/differences.hpp"
#include "anyglm/rules/rule.hpp"

namespace anyglm {

class Search final : public Rule {
 public:
  explicit Search(double slack);

  std::optional<Index> winner(Offer& arms, double slack);

  // For callers whose samples are not the arms: returns the leader, and writes each arm's c.
  // They are all 0 if there is a winner, or the set is empty.
  Index plan(Offer& arms, double* weights);

  // What a row at each arm would gain; once there is a winner, 1 for it and 0 for the rest.
  void scores(Offer& arms, double* out) override { score(arms, out); }
  Index select(Offer& arms) override;
  std::vector<Index> select_top(Offer& arms, Index count) override;
  std::shared_ptr<Rule> fresh() const override { return std::make_shared<Search>(slack_); }
  void archive(Archive& archive) override;

  // The rows that had been seen when `select` first met a winner among all the arms.
  std::optional<Index> stopped_at() const { return stopped_at_; }

 private:
  struct Challenger {
    Index arm;
    double variance, errors, weight;  // v, z and c
  };

  Index rank(Offer& arms, double slack);
  void drop_leading_losers(double slack);
  void weigh(Offer& arms);
  void add_gains(Offer& arms, double* out);
  std::optional<Index> score(Offer& arms, double* out);

  double slack_;
  std::optional<Index> stopped_at_;
  Differences differences_;
  std::vector<double> estimates_, gains_;
  std::vector<Challenger> challengers_;
};

}  // namespace anyglm
