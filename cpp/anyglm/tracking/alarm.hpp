// A test of "the parameter has not moved". Let F be the total loss of forecasts that were each made
// before the response. While theta* stands still, exp(L(theta*) - F) is a supermartingale, and
// L(theta*) is at least the least loss. So by Ville's inequality the evidence
//
//   min L - F
//
// ever reaches log(1/delta) with probability at most delta. Forecasts that follow a moving
// parameter beat every fixed one, and the evidence then grows with each row.
#pragma once

#include "anyglm/sets/confidence_set.hpp"

namespace anyglm {

// The set holds the rows that were added here, and gives the delta. Callers take its lock.
class Alarm {
 public:
  // Takes a row's part of F, and an estimate of its part of min L.
  void add(double forecast_loss, double least_loss);
  Index rows() const { return rows_; }

  // The least loss costs passes over the rows. So it is solved for only when a running estimate of
  // the evidence asks for that, and to correct the estimate each time the rows have grown fourfold.
  bool fires(ConfidenceSet& set);
  // Rounded down.
  double certified_evidence(ConfidenceSet& set) const;

  void archive(Archive& archive, const std::string& name);

 private:
  double evidence(const Family& family, double least_loss) const;

  double forecast_loss_ = 0;  // F, rounded up
  double least_loss_ = 0;     // an estimate
  Index rows_ = 0, rows_at_solve_ = 0;
};

}  // namespace anyglm
