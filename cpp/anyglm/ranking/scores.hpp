// Bradley-Terry fits to the totals of the votes.
#pragma once

#include "anyglm/families/scalar_formulas.hpp"
#include "anyglm/ranking/votes.hpp"

namespace anyglm {

inline double sigmoid_slope(double z) { return sigmoid(z) * sigmoid(-z); }

// Each meeting's count of votes, with `ties` more, times the sigmoid's slope at theta.
Vector meeting_information(const Votes& votes, const Vector& theta, const Vector& ties);

// Minimises the logistic loss plus sum ridge_j theta_j^2 / 2, from `theta`. Each meeting counts
// `ties` more ties than it has.
Vector fit_votes(const Votes& votes, const Vector& ties, const Vector& ridge, Vector theta);

// The scores that a leaderboard shows, under a normal prior whose variance is half the top score.
// One win raises a new item by less than that variance, so it cannot take the lead.
struct ShrunkScores {
  explicit ShrunkScores(const Votes& votes);

  Vector theta, ridge;
};

}  // namespace anyglm
