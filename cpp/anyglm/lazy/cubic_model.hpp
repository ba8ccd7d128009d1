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
// the proof. Where E and G would cost too much, E + G <= rho^2 H[y^2] stands in for them. The
// newest rows are not in the sums, and are read exactly.
#pragma once

#include <optional>

#include "anyglm/lazy/moment_sums.hpp"
#include "anyglm/lazy/reading.hpp"
#include "anyglm/likelihood/likelihood.hpp"

namespace anyglm {

class CubicModel {
 public:
  explicit CubicModel(const Likelihood& likelihood);

  // Reads the loss at theta, for a set that lies within `distance` of it. False if a pass would be
  // cheaper or the model is of no use there. The sums are built about `anchor`, but only once the
  // passes that they would have saved have cost as much.
  bool read(const Vector& theta, const Vector& anchor, double distance, Reading& out);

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

  bool prepare(const Vector& anchor);
  bool wants_new_centre(const Vector& anchor);
  void take_in_rows();
  bool evaluate(const Vector& theta, double distance, Reading& out);

  const Likelihood& likelihood_;
  double credit_ = 0;  // the cost of the passes that the model saved or could have, less its own
  bool whole_ = false;
  Index built_rows_ = 0;
  Expansion<kAnyDim> centre_, newest_;
  bool with_fourth_ = false;
  std::optional<MomentSums> skewed_, even_;  // T and G; and E, unless it is zero
  Tally summed_;
  double curvature_ = 0;  // sum w m''
  Vector y_, bent_, twisted_;
};

}  // namespace anyglm
