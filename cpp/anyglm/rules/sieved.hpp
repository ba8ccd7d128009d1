// Plays the favourite if the guard keeps it, and otherwise the arm with the highest upper end. With
// alpha = 1, or while a shared confidence set is empty, it plays as Optimism does.
#pragma once

#include "anyglm/rules/favourite.hpp"
#include "anyglm/rules/guard.hpp"
#include "anyglm/rules/optimism.hpp"

namespace anyglm {

class Sieved final : public Rule {
 public:
  Sieved(double alpha, double optimism);

  // What the choice is the largest of: each kept arm's index, or its upper end if the favourite is
  // dropped. A dropped arm has minus infinity.
  void scores(Offer& arms, double* out) override;
  Index select(Offer& arms) override;
  std::vector<Index> select_top(Offer& arms, Index count) override;
  Vector select_from(Offer& offer, const Space& arms) override;
  std::shared_ptr<Rule> fresh() const override {
    return std::make_shared<Sieved>(alpha_, optimism_);
  }

 private:
  bool plays_optimist(Offer& arms) const;
  Index choose(Offer& arms);
  Index widest_kept(Offer& arms);

  double alpha_, optimism_;
  Favourite favourite_;
  Guard guard_;
  Optimism optimist_;
};

}  // namespace anyglm
