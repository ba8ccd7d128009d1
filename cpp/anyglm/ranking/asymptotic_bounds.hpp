// Approximate bounds on all differences of the true scores, at all times. The fit is taken as
// normal, with the sandwich variance s^2, and each pair gets the normal-mixture confidence sequence
//
//   s sqrt((1 + 1/g) (2 log(1 / share of delta) + log(1 + g))),        g = (effect / s)^2.
//
// Three corrections keep that honest with few votes. docs/theory/ranking.md describes them.
#pragma once

#include "anyglm/ranking/network.hpp"

namespace anyglm {

class AsymptoticBounds {
 public:
  // `votes` must outlive this. The bounds are widened to hold the `shown` scores.
  AsymptoticBounds(const Votes& votes, const Vector& shown);

  ScoreBounds at(double delta) const;

  // The least delta at which item i is found to be above item k, or 1.
  double p_value(Index i, Index k) const;

 private:
  // One of a coordinate's meetings, from its side.
  struct Link {
    double count, z;
  };

  Matrix residual_products(const Vector& leverages) const;
  void find_chains_of_points();
  double errors_needed(double variance, double log_inverse_delta) const;
  double stretch(Index j, double sign, double log_inverse_delta) const;
  double upper(Index i, Index k, double stretch_up, double stretch_down,
               double log_inverse_delta) const;

  const Votes& votes_;
  Vector shown_, theta_;
  ItemGroups groups_;
  std::vector<std::vector<Link>> links_;
  Matrix covariance_;
  Vector information_, own_variance_;  // of a coordinate, if the others were known
  // [i][k]: whether a chain of wins and ties leads from i to k. If not, k may be infinitely better.
  std::vector<std::vector<bool>> chains_;
};

}  // namespace anyglm
