// Of the arms that the sieve keeps, plays the best over the small set. With alpha = 1, or while a
// shared confidence set is empty, it plays as Optimism does.
#pragma once

#include "anyglm/rules/optimism.hpp"
#include "anyglm/rules/sieve.hpp"

namespace anyglm {

class Sieved final : public Rule {
 public:
  Sieved(double alpha, double optimism);

  // The small set's score of each kept arm, and minus infinity for the others.
  void scores(Offer& arms, double* out) override;
  Index select(Offer& arms) override { return select_top(arms, 1).front(); }
  std::vector<Index> select_top(Offer& arms, Index count) override;
  std::shared_ptr<Rule> fresh() const override {
    return std::make_shared<Sieved>(alpha_, optimism_);
  }

 private:
  bool plays_optimist(Offer& arms) const;
  void prepare(Offer& arms);

  double alpha_, optimism_;
  Optimism optimist_;
  Sieve sieve_;
  ScoreTable ranking_;
};

}  // namespace anyglm
