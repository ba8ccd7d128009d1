// What is believed about each arm's excess over a leader. With one parameter the excess is a
// direction of its set. Two actions' sets are joined as pair_test.hpp says.
#pragma once

#include "anyglm/beliefs/offer.hpp"

namespace anyglm {

class Differences {
 public:
  // The other methods are about this offer and leader.
  void compare_with(Offer& offer, Index leader);

  // By the normal approximation.
  double variance(Index arm);
  // Adds to each arm's entry `weight` times the square of its covariance with this arm's excess.
  void add_squared_covariances(Index arm, double weight, double* out);

  // Whether the excess is certain to be below `slack`.
  bool rules_out(Index arm, double slack);

 private:
  bool pair_rules_out(Index arm, double slack);

  Offer* offer_ = nullptr;
  Index leader_ = 0;
  RowMatrix directions_;  // each arm less the leader
  ScoreTable excess_;
  std::vector<double> variances_;  // of each action's own predictor
};

}  // namespace anyglm
