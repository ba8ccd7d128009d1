// A way to choose among the arms of an Offer. A rule keeps no rows, and works on every kind of
// beliefs. Arms are named by their places in the offer.
#pragma once

#include "anyglm/beliefs/offer.hpp"

namespace anyglm {

class Rule {
 public:
  virtual ~Rule() = default;

  virtual void scores(Offer& arms, double* out) = 0;
  virtual Index select(Offer& arms) = 0;
  // The `count` best arms, best first.
  virtual std::vector<Index> select_top(Offer& arms, Index count) = 0;
  // An arm of a ball or a box, for an offer of one parameter and no arms.
  virtual Vector select_from(Offer&, const Space&) {
    fail<Unsupported>("this policy cannot choose from an infinite arm set: offer it an array");
  }

  virtual bool reads_fit() const { return true; }
  // A rule with these settings, which has made no choice.
  virtual std::shared_ptr<Rule> fresh() const = 0;
  virtual void archive(Archive&) {}
};

}  // namespace anyglm
