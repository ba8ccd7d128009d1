// The record of a bet on weighted responses. With weights v_s and guesses p_s that are fixed before
// r_s is seen, T = sum v_s r_s and A = sum v_s E r_s,
//
//   exp(u (T - A) - cost(u))
//
// is a supermartingale for each stake u. For bounded responses cost(u) = sum psi(u a_s), with the
// deviations a_s = v_s (r_s - p_s) and psi(x) = x - log(1 + x). psi(x) / x^2 is convex, so sharing
// a_s^2 between the two nearest points of a grid overstates the cost at every stake at once. A row
// then takes two additions, and the record has a fixed size. See docs/theory/betting.md.
#pragma once

#include "anyglm/betting/block_terms.hpp"
#include "anyglm/betting/stakes.hpp"
#include "anyglm/common/archive.hpp"

namespace anyglm {

// An upper bound on cost(u), held as cost(u) / u^2 at the stakes. That quotient is convex in u.
class CostCurve {
 public:
  explicit CostCurve(const PerStake& quotients) : quotients_(quotients) {}

  // cost(scale u) at every stake u, for a scale in [-1, 1].
  PerStake at(double scale = 1) const;

 private:
  PerStake quotients_;
};

class Ledger {
 public:
  // `units` responses in [0, 1] that sum to r and share a weight in [-1, 1] and a guess in [0, 1].
  void add_bounded(double weight, double guess, double r, double units);

  // One response of at least 0, with weight 1. Only the positive stakes stay valid.
  void add_unbounded(double guess, double r);

  // A Poisson count, with a weight in [-1, 1].
  void add_count(double weight, double r);

  // A normal response of this variance.
  void add_normal(double weight, double r, double variance);

  // The price of having used the mean of `units` responses, drawn alike, as their own guess.
  // `squares` is the sum of their squared distances from it.
  static double price_of_hindsight(double units, double squares);

  // The bounded responses of `sample`, which were entered at weight 1, on these terms.
  // `hindsight` is the sum of their prices.
  void absorb(const Ledger& sample, const ArmTerms& terms, double hindsight = 0);

  // Adds a known amount to T.
  void add_to_total(double amount);

  double total() const { return total_; }
  double total_error() const { return rounding() * size_; }
  double squares() const;  // of the deviations
  CostCurve cost() const;

  void archive(Archive& archive, const std::string& name);

  static constexpr int kHalfGrid = 32;  // the deviations j / kHalfGrid, from -1 to 1
  static constexpr int kGrid = 2 * kHalfGrid + 1;

 private:
  // cost(u) += count psi(u deviation)
  void charge(double deviation, double count) { spread(deviation, count * square(deviation)); }
  // Shares a sum of squares between the two grid points around its deviation.
  void spread(double deviation, double mass);
  double rounding() const;

  double total_ = 0;
  double size_ = 0;  // the sum of the sizes of T's terms
  double entries_ = 0;
  std::array<double, kGrid> squares_{};
  PerStake off_grid_{};  // further cost(u) / u^2
};

}  // namespace anyglm
