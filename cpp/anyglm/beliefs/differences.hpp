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

  // w / (1 + w x'Vx), for the information w of a row at this arm. That row lowers the variance of
  // an excess by this times the square of their covariance.
  double yield(Index arm);

  // Whether the excess is certain to be below `slack`.
  bool rules_out(Index arm, double slack);

 private:
  double variance_of(Index arm, const VectorView& x);
  bool set_rules_out(Index arm, double slack);
  bool pair_rules_out(Index arm, double slack);

  Offer* offer_ = nullptr;
  Index leader_ = 0;
  RowMatrix directions_;  // each arm less the leader
  ScoreTable excess_;
  Vector image_;
  std::vector<double> variances_;  // of each action's own predictor
};

}  // namespace anyglm
