// A rate, a percentage or a mean that was given where a row's total belongs. Totals grow in
// proportion to the units behind them, and these do not. So the sign is the elasticity: the slope
// of the response against the logarithm of the units, over the mean response. It is 1 for totals
// and 0 for rates.
#pragma once

#include "anyglm/signs/sign.hpp"

namespace anyglm {

class RateWatch {
 public:
  // A row of one unit is its own rate, and is passed over.
  void add(double response, double units);
  Sign sign(ResponseKind kind) const;

 private:
  double rows_ = 0, nonzero_ = 0, largest_ = 0;
  double below_one_ = 0, not_whole_ = 0, not_half_ = 0;  // counts of responses
  double x_ = 0, y_ = 0, xx_ = 0, xy_ = 0, yy_ = 0;      // means, and centred sums of products
};

}  // namespace anyglm
