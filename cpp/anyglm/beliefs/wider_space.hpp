// A set's rows in a ball many times as large as its space. A space that is too small can reverse a
// comparison long before it empties the set, so a search checks its verdicts here.
#pragma once

#include "anyglm/beliefs/running_fit.hpp"
#include "anyglm/sets/confidence_set.hpp"

namespace anyglm {

class WiderSpace {
 public:
  explicit WiderSpace(ConfidenceSet& set) : set_(set) {}

  // Whether the space holds the MLE back, and is near enough to the fit to bear on x.theta.
  static bool is_confined(ConfidenceSet& set, RunningFit& fit, const VectorView& x);

  // The largest x.theta in the wider ball, at the set's own level or depth.
  double upper_end(const VectorView& x);

  // Whether the loss is lower in the wider ball by more than the set's depth. A set that is built
  // about its MLE is never empty, and this stands in for that.
  bool refutes(RunningFit& fit);

 private:
  const Fit& wider_fit();

  ConfidenceSet& set_;
  std::optional<Space> ball_;
  std::optional<Fit> fit_;
  Index rows_ = -1;
};

}  // namespace anyglm
