// The rule that turns scores into a choice, and what brackets on the scores can settle of it.
//
// The choice is the lowest index whose solved score is within tolerance / 2 of the best. Brackets
// decide only with a margin of tolerance / 10, ten times the solvers' aim, so the choice does not
// depend on which brackets happened to be at hand.
#pragma once

#include <algorithm>
#include <vector>

#include "anyglm/common/types.hpp"

namespace anyglm {

// Part of the rule, not guesses: tolerance / 2, plus and less that margin.
inline double beaten_margin(double tolerance) { return 0.6 * tolerance; }
inline double tied_margin(double tolerance) { return 0.4 * tolerance; }

// The rule itself.
inline Index first_best(const double* scores, Index count, double tolerance) {
  const double enough = *std::max_element(scores, scores + count) - tolerance / 2;
  Index first = 0;
  while (first + 1 < count && !(scores[first] >= enough)) ++first;
  return first;
}

// Drops the beaten from contenders in order of index, each with a Bracket `value`. True if the
// first of those left is the choice.
template <class Contender>
bool settle(std::vector<Contender>& contenders, double tolerance) {
  double best = -kInfinity;
  for (const Contender& contender : contenders) best = std::max(best, contender.value.lower);
  const double needed = best - beaten_margin(tolerance);
  const auto beaten = [&](const Contender& c) {
    return c.value.upper < needed && c.value.lower < best;
  };
  contenders.erase(std::remove_if(contenders.begin(), contenders.end(), beaten), contenders.end());
  const double reached = contenders.front().value.lower + tied_margin(tolerance);
  return std::all_of(contenders.begin() + 1, contenders.end(),
                     [&](const Contender& other) { return other.value.upper <= reached; });
}

// What a lazy solver hands back.
struct Shortlist {
  // The arms that may still be the choice, in order; one if the brackets settled it.
  std::vector<Index> arms;
  // If not null, every bracket that was used is intersected into its arm's entry.
  std::vector<Bracket>* audit = nullptr;

  Index cubic_readings = 0;  // counts the brackets that came from the cubic model

  void record(Index arm, const Bracket& value) const {
    if (!audit) return;
    (*audit)[arm].raise(value.lower);
    (*audit)[arm].cap(value.upper);
  }

  template <class Contender>
  void keep(const std::vector<Contender>& contenders, bool settled) {
    arms.clear();
    for (const Contender& contender : contenders) {
      arms.push_back(contender.arm);
      if (settled) return;
    }
  }

  // Applies the rule to the solved scores of the arms that are left.
  template <class Score>
  Index resolve(Score score, double tolerance) const {
    if (arms.size() == 1) return arms[0];
    std::vector<double> scores;
    for (Index arm : arms) scores.push_back(score(arm));
    return arms[first_best(scores.data(), Index(scores.size()), tolerance)];
  }
};

}  // namespace anyglm
