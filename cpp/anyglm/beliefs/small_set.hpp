// {theta in the space : L(theta) <= L(mle) + optimism log(n + 3)}, on the n rows of a confidence
// set. It ranks the arms that the sieve keeps, and need not hold the true parameter.
#pragma once

#include "anyglm/sets/confidence_set.hpp"

namespace anyglm {

class SmallSet {
 public:
  SmallSet(ConfidenceSet& set, double optimism);

  // The largest x.theta, solved from scratch.
  double score(const VectorView& x);
  std::unique_ptr<LazyScores> scores(const RowsView& arms);
  // The first arm whose score is within tolerance / 2 of the best.
  Index best(const RowsView& arms);

 private:
  Level level();
  LazySublevel& lazy();

  ConfidenceSet& set_;
  double optimism_;
  std::unique_ptr<LazySublevel> lazy_;
  Shortlist shortlist_;
};

}  // namespace anyglm
