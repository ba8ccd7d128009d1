// What a bet on one randomised block must pay. Its n units may be unlike one another, and then the
// arms' totals are not independent: a unit that goes to one arm is missing from the other. The
// variance under randomisation can be n / (n - 1) times that of independent draws.
//
// So a deviation d of an arm with weight v is not charged psi(u v d), but share psi(u stake d).
// docs/theory/betting.md proves two such charges. Each is at least psi(u v d), so it also covers
// units that are independent draws from a population.
#pragma once

#include <array>

namespace anyglm {

struct ArmTerms {
  double weight;  // v: the other arm's share of the units
  double stake, share;
};

// For a block with these counts of units, both positive: the cheaper of the two charges.
std::array<ArmTerms, 2> block_terms(double first, double second);

}  // namespace anyglm
