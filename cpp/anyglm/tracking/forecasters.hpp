// Fits that forget at several rates, beside the policy's own fit, which forgets nothing. Each has a
// weight, which a row multiplies by exp(-the loss of that fit's forecast). The weighted mean of the
// forecasts feeds the alarm, and the heaviest fit picks the favourite arm.
#pragma once

#include <array>

#include "anyglm/tracking/recheck.hpp"

namespace anyglm {

// Each action has fits of its own, and all share the weights.
class Forecasters {
 public:
  struct Foretold {
    double loss;        // of the weighted mean, rounded up
    double least_loss;  // about what the row adds to the least loss of a fixed parameter
  };

  explicit Forecasters(Index dim);

  // What the favourite should rest on, or null for the policy's own fit.
  Approximation* guess(Index action);

  // A row is first foretold, which changes nothing, and then learned, which cannot fail.
  Foretold foretell(SetBeliefs& known, Index action, const Batch& row);
  void learn(Index action);

  // Between rows, `forget` must be called whenever it is due, with a part for each action.
  bool is_due() const;
  void forget(std::vector<Offer::Part>& parts);

  void start_again() { rows_since_start_ = 0, recheck_ = {}; }
  void archive(Archive& archive, Index actions);

 private:
  // The fits are in the order of their memories. Each begins as a copy of the policy's own, when it
  // first has something to forget. Until then that one speaks for it.
  static constexpr int kFits = 7, kOwn = kFits;
  using Fits = std::array<std::optional<ForgettingFit>, kFits>;
  using Weights = Eigen::Array<double, kFits + 1, 1>;

  int leader() const;

  Index dim_;
  std::vector<Fits> fits_;  // by action
  Weights weights_, next_weights_;
  std::array<Index, kFits> waited_ = {};  // the rows since each fit last forgot
  Index rows_since_start_ = 0;
  Recheck recheck_;
};

}  // namespace anyglm
