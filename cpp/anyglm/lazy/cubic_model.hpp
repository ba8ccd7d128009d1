// The loss to third order about a centre c, which reads like a pass over the rows but costs the
// same however many they are. With y = theta - c, rho = max_s |x_s.y| and sums at c,
//
//   P(y) = L(c) + grad.y + H[y^2] / 2 + T[y^3] / 6,    T = sum w m'' k x^3,    k = m''' / m'',
//   E = sum w m'' (1 - k^2) x^4,    G = sum w m'' k^2 x^4,
//
// the logistic and exponential terms satisfy, for the factors in cubic_factors.hpp,
//
//   L(c + y) <= P(y) + a0(rho) E[y^4] + a1(rho) G[y^4]                    if rho <= 3.5,
//   L(c + D) >= P(y) + P'(y).(D - y) - b0(rho) E[y^4] - b1(rho) G[y^4]    if rho <= 2, for all D.
//
// As rho falls both tend to the term of fourth order, (2 G - E) / 48. docs/theory/brackets.md has
// the proof. The sums of fourth order cost the most, so a reading starts from
// 0 <= E <= E + G <= rho^2 H[y^2], and takes E + G and then E only if it must.
//
// Two kinds of row are not in the sums, and are read exactly: the newest, and those of so much
// leverage that they would set rho for all the others.
#pragma once

#include <optional>

#include "anyglm/lazy/moment_sums.hpp"
#include "anyglm/lazy/reading.hpp"
#include "anyglm/lazy/row_reach.hpp"
#include "anyglm/likelihood/likelihood.hpp"

namespace anyglm {

class CubicModel {
 public:
  explicit CubicModel(const Likelihood& likelihood);

  // Reads the loss at theta. False if a pass would be
  // cheaper or the model is of no use there. The sums are built about the anchor, but only once the
  // passes that they would have saved have cost as much.
  bool read(const Vector& theta, const OuterEllipsoid<kAnyDim>& outer, Reading& out);

  // Narrows the last reading by one more sum of fourth order.
  bool can_sharpen() const { return with_fourth_ && sums_read_ < 2; }
  void sharpen(Reading& out);

  // Whether `read` can succeed with this many rows.
  bool may_pay() const;

 private:
  double pass_cost(Index rows) const;
  double reading_cost(bool with_fourth) const;
  double row_cost(bool with_fourth) const;
  double sum_count(bool with_fourth) const;
  bool has_even_part() const;
  bool fourth_pays() const;
  bool spend(double cost);

  void survey(const OuterEllipsoid<kAnyDim>& outer);
  bool prepare(const OuterEllipsoid<kAnyDim>& outer, bool all_in_reach);
  void start_sums(const OuterEllipsoid<kAnyDim>& outer, bool all_in_reach);
  bool wants_new_centre(const Vector& anchor);
  void take_in_rows();
  bool evaluate(const Vector& theta, Reading& out);
  void add_remainders(Reading& out) const;

  const Likelihood& likelihood_;
  double credit_ = 0;  // the cost of the passes that the model saved or could have, less its own
  bool whole_ = false;
  Index built_rows_ = 0;
  Expansion<kAnyDim> centre_, newest_;
  bool with_fourth_ = false;
  std::optional<MomentSums> whole_sums_, even_sums_;  // T and E + G; and E, unless it is zero
  double curvature_ = 0;                              // sum w m''

  // A sample of the rows, less those of most leverage, shows what sums without them would reach.
  std::optional<RowReach> surveyed_, summed_;
  Index surveyed_rows_ = 0;
  double usual_leverage_ = 0, greatest_leverage_ = 0;  // in that sample
  double leverage_limit_ = 0;
  std::optional<Likelihood> long_rows_;
  Expansion<kAnyDim> long_centre_, long_here_;
  Expansion<kAnyDim> summed_centre_;  // `centre_` less `long_centre_`

  // Of the last reading.
  Vector y_, bent_, twisted_;
  double rho_ = 0, touch_ = 0;                       // the plane touches at this share of y
  double taylor_ = 0, ceiling_ = 0, floor_ = 0;      // without the remainders
  double fourth_ = 0, even_ = 0, fourth_error_ = 0;  // E + G, or a bound on it; and E
  int sums_read_ = 0;
};

}  // namespace anyglm
