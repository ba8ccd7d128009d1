// A favourite that forgets can leave an arm whose rate has fallen before the alarm is sure of the
// change. The evidence then stops growing, and the set stays wrong. So while a change is suspected,
// some rounds go to the arm that was best when the suspicion began. If nothing has changed, that
// costs next to nothing. No guarantee rests on it.
#pragma once

#include "anyglm/beliefs/offer.hpp"
#include "anyglm/tracking/forgetting_fit.hpp"

namespace anyglm {

// Rows are counted from the last alarm.
class Recheck {
 public:
  // It goes on until the rows have grown threefold.
  bool is_on(Index rows) const { return rows < 3 * began_; }
  // Takes a part for each action, whose own fit is up to date.
  void begin(std::vector<Offer::Part>& parts, Index rows);
  // Called when a row has been learned.
  void count(Index rows);

  // What this round's favourite should rest on, or null if it is an ordinary round.
  Approximation* guess(Index action, Index rows);

  void archive(Archive& archive, Index dim, Index actions);

 private:
  std::vector<ForgettingFit> earlier_;  // by action
  Index began_ = 0, last_ = 0;          // the rows at the start, and at the last recheck
};

}  // namespace anyglm
