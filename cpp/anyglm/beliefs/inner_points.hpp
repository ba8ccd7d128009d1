// Points that are certain to lie in a set {L <= U} whose U is known. Each gives a lower bound on
// every upper end, and an upper bound on every lower end, at far less cost than the set's brackets.
//
// From a centre c near the fit, the points go the way in which the fit is least sure of x.theta.
// With D = theta - c and rho = R max_s |x_s.D|, self-concordance certifies them without a pass:
//
//   L(theta) <= L(c) + grad.D + phi(rho) D'HD.
#pragma once

#include "anyglm/beliefs/running_fit.hpp"
#include "anyglm/sets/confidence_set.hpp"

namespace anyglm {

class InnerPoints {
 public:
  // Takes in the new rows, and says whether a centre is known. The others need that.
  bool find_centre(ConfidenceSet& set, RunningFit& fit);
  const Vector& centre() const { return point_->theta; }

  // A point with a large x.theta, or a small one if the sign is -1. A pass over the rows finds a
  // farther one. It lasts until the next call.
  const Vector& toward(const VectorView& x, double sign, bool by_pass);

 private:
  bool move_centre(const Vector& theta);
  double excess_at(double length);
  double certain_share();

  ConfidenceSet* set_ = nullptr;
  RunningFit* fit_ = nullptr;
  std::optional<Expansion<kAnyDim>> point_;
  Index rows_ = -1, anchor_rows_ = -1;
  double level_ = 0, slack_ = 0;  // the second is U - L(c), rounded well down
  Vector direction_, step_, found_;
};

}  // namespace anyglm
