// The arm that a sieved policy would like to play. With z and q the fitted mean and variance of an
// arm's predictor, and the leader the arm with the largest z, it has the largest
//
//   z + sqrt(2 q depth),        depth = 2.2 optimism log(1 + q / q(leader)).
//
// Arms that are as well known as the leader get little, so play is nearly greedy among fresh arms.
// A neglected arm's depth grows like the logarithm of the leader's rows, so it comes back. No
// guarantee rests on any of this.
#pragma once

#include "anyglm/beliefs/offer.hpp"

namespace anyglm {

class Favourite {
 public:
  explicit Favourite(double optimism) : optimism_(optimism) {}

  void start(Offer& arms);
  // The first of these arms whose index is within tolerance / 2 of their best.
  Index best_of(const std::vector<Index>& among);
  // An arm's index, against the leader of the last `best_of`.
  double index(Index arm);

  // The index of any x whose predictor has mean z and variance q by this part's fit.
  double index(const Offer::Part& part, const VectorView& x, double z, double q,
               double leader_variance) const;

 private:
  double depth(const Offer::Part& part, double q, double leader_variance) const;
  double variance(Index arm);
  void find_cut(Index lowest);

  double optimism_;
  Offer* arms_ = nullptr;
  const std::vector<Narrowing>* narrowings_ = nullptr;
  Vector means_, variances_;  // a variance is negative until it is needed
  std::vector<Index> contenders_;
  std::vector<double> indices_;
  Index leader_ = 0;
  // The lowest arm y may cut the normal approximation short: y.theta rises by at most `cut_`
  // standard errors. The vector is V y over that error.
  double cut_ = kInfinity;
  Vector cut_image_;
};

}  // namespace anyglm
