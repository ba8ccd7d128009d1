// Brackets on the scores that solves from scratch would give, for rules that compare several.
// A rule that is settled by these brackets has the outcome that it has on the solved scores,
// whichever brackets were at hand.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "anyglm/lazy/lazy_scores.hpp"

namespace anyglm {

// Stands for an infinite score. It is finite so that rules can mix and subtract the ends of
// brackets.
inline constexpr double kBeyondScores = 1e300;

class ScoreTable {
 public:
  // Empties the table. `solve` gives an entry's score once its source has nothing more to say.
  void reset(double tolerance, std::function<double(Index)> solve);
  // Appends the first `count` scores of a source. Without a source they can only be solved.
  void add(std::unique_ptr<LazyScores> source, Index count);

  double tolerance() const { return tolerance_; }
  const Bracket& operator[](Index i) const { return entries_[i].value; }
  bool is_solved(Index i) const { return entries_[i].solved; }

  // Narrows an entry that is not solved. The source may stop early below `enough`.
  void refine(Index i, double enough = -kInfinity);
  double solved(Index i);

  bool is_below(Index i, double bar);
  // The first of these entries whose score is within tolerance / 2 of their best. If the losers
  // will be compared again, no source stops early on them.
  Index best_of(const std::vector<Index>& entries, bool losers_return = false);

  // Each is the best of all the entries that the earlier ones left.
  std::vector<Index> best_several(Index count);

 private:
  struct Entry {
    Bracket value;
    LazyScores* source;
    Index place;
    bool solved = false, refined = false;
  };

  void read(Entry& entry) const;
  double estimate(Index i) const;
  bool awaits_pass(Index i) const;
  void refine_for_a_choice(bool losers_return);
  void pass_with_others(Index rival, Index leader, double enough);

  double tolerance_ = 0;
  std::function<double(Index)> solve_;
  std::vector<std::unique_ptr<LazyScores>> sources_;
  std::vector<Entry> entries_;
  std::vector<Index> racing_, passing_, places_;
};

}  // namespace anyglm
