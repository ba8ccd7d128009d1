// For simulations: whether a kernel set's band holds the true function at the arms on offer, to the
// set's tolerance. Each end is narrowed only until it is known to be on its side. Where the arms
// and their means repeat, one parameter that fits them all answers for every end while it is in
// the set, at the cost of one row a round.
#pragma once

#include "anyglm/beliefs/score_table.hpp"
#include "anyglm/sets/confidence_set.hpp"

namespace anyglm {

class BandWatch {
 public:
  explicit BandWatch(ConfidenceSet& set) : set_(set) {}

  // For rows (phi, eps), and the mean response at each.
  bool holds(const RowsView& rows, const VectorView& means);

 private:
  double predictor(double mean, double reach) const;
  void seek_witness();

  ConfidenceSet& set_;
  RowMatrix rows_, directions_;
  Vector means_, values_;  // the second is f at each row
  bool sought_ = false;
  std::optional<Vector> witness_;
  ScoreTable ends_;
};

}  // namespace anyglm
