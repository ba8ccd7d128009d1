// What luck can have done to the items' points. With mu the true mean of a vote's result r, let
//
//   Z = sum over the votes of x (mu - r).
//
// With probability 1 - delta, at all times, Z passes two tests. Neither depends on the order of the
// votes. docs/theory/ranking.md derives both.
//
//   the bets        sum_j share W_j(Z_j) <= 1 / delta, for the wealth of a bet on each coordinate
//   the ellipsoids  Z' (V + lambda I)^-1 Z <= log det(I + V / lambda) + 2 log(1 / delta')
//
// The bets suit a direction with a few large entries, and the ellipsoids one with many small ones.
#pragma once

#include "anyglm/ranking/votes.hpp"

namespace anyglm {

class VoteNoise {
 public:
  VoteNoise(const Votes& votes, double delta);

  // Upper bounds on v.Z, by the bets: for any v, and for v = a e_i + b e_k with i != k.
  double by_bets(const Vector& v) const;
  double by_bets(Index i, double a, Index k, double b) const;

  // The same by the ellipsoids, given upper bounds on v' V v and v' v.
  double by_ellipsoids(double variance, double squared_norm) const;
  const Matrix& variance() const { return variance_; }

 private:
  // A tangent of the convex log W_j: if the bet holds the part p of the total allowed wealth, then
  // sign Z_j <= reach + slope log p.
  struct Tangent {
    double reach, slope;
  };
  struct Ellipsoid {
    double ridge, squared_radius;
  };
  class WeightedSum;

  void place_bets(const Votes& votes, double delta);
  void fit_ellipsoids(const Votes& votes, double delta);

  std::vector<std::array<Tangent, 2>> tangents_;  // for the signs + and -
  Matrix variance_;
  std::vector<Ellipsoid> ellipsoids_;
};

}  // namespace anyglm
