#include "anyglm/beliefs/score_table.hpp"

#include <algorithm>
#include <numeric>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/lazy/race.hpp"

namespace anyglm {
namespace {

// With more rivals than this, finding the next one would cost more than refining it.
constexpr std::size_t kCrowdOfRivals = 64;

}  // namespace

void ScoreTable::reset(double tolerance, std::function<double(Index)> solve) {
  entries_.clear();
  sources_.clear();
  tolerance_ = tolerance;
  solve_ = std::move(solve);
}

void ScoreTable::add(std::unique_ptr<LazyScores> source, Index count) {
  LazyScores* const added = sources_.emplace_back(std::move(source)).get();
  for (Index place = 0; place < count; ++place) {
    entries_.push_back({{-kBeyondScores, kBeyondScores}, added, place});
    if (added) read(entries_.back());
  }
}

// A solved score is at least the true one, and above it by the race's margin at most.
void ScoreTable::read(Entry& entry) const {
  const Bracket known = entry.source->bracket(entry.place);
  entry.value.raise(known.lower);
  entry.value.cap(known.upper + (beaten_margin(tolerance_) - tolerance_ / 2));
}

double ScoreTable::estimate(Index i) const {
  const Entry& entry = entries_[i];
  if (entry.solved || !entry.source) return entry.value.upper;
  return entry.source->estimate(entry.place);
}

void ScoreTable::refine(Index i, double enough) {
  Entry& entry = entries_[i];
  poll_interrupt(200);
  entry.refined = true;
  if (entry.source && entry.source->refine(entry.place, enough)) {
    read(entry);
  } else {
    solved(i);
  }
}

double ScoreTable::solved(Index i) {
  Entry& entry = entries_[i];
  if (!entry.solved) {
    const double score = solve_(i);
    entry.value.lower = entry.value.upper = score < kBeyondScores ? score : kBeyondScores;
    entry.solved = true;
  }
  return entry.value.upper;
}

bool ScoreTable::is_below(Index i, double bar) {
  const Bracket& value = entries_[i].value;
  while (value.lower < bar && value.upper >= bar) refine(i, bar - tolerance_);
  return value.upper < bar;
}

Index ScoreTable::best_of(const std::vector<Index>& entries, bool losers_return) {
  racing_ = entries;
  const ScoreTable& table = *this;
  for (;;) {
    double best = -kInfinity;
    for (Index i : racing_) best = std::max(best, table[i].lower);
    const auto beaten = [&](Index i) {
      return table[i].upper < best - tolerance_ / 2 && table[i].lower < best;
    };
    racing_.erase(std::remove_if(racing_.begin(), racing_.end(), beaten), racing_.end());
    const Index first = racing_.front();
    const auto matched = [&](Index i) {
      return table[first].lower >= table[i].upper - tolerance_ / 2;
    };
    if (std::all_of(racing_.begin() + 1, racing_.end(), matched)) return first;
    refine_for_a_choice(losers_return);
  }
}

std::vector<Index> ScoreTable::best_several(Index count) {
  std::vector<Index> rest(entries_.size()), chosen;
  std::iota(rest.begin(), rest.end(), 0);
  while (Index(chosen.size()) < count) {
    chosen.push_back(best_of(rest, Index(chosen.size()) + 1 < count));
    rest.erase(std::lower_bound(rest.begin(), rest.end(), chosen.back()));
    poll_interrupt(10 * Index(rest.size()));
  }
  return chosen;
}

// The leader's lower end must pass every rival's upper end; the one with further to go is refined.
void ScoreTable::refine_for_a_choice(bool losers_return) {
  const ScoreTable& table = *this;
  Index leader = racing_.front(), rival = -1;
  for (Index i : racing_) leader = estimate(i) > estimate(leader) ? i : leader;
  for (Index i : racing_) {
    if (i != leader && !is_solved(i) && (rival < 0 || table[i].upper > table[rival].upper))
      rival = i;
  }
  const bool leader_first = !is_solved(leader) && (rival < 0 || !entries_[leader].refined ||
                                                   table[leader].width() > table[rival].width());
  if (leader_first) return refine(leader);
  const double enough = losers_return ? -kInfinity : table[leader].lower - tolerance_;
  if (racing_.size() > kCrowdOfRivals) {
    bool refined = false;
    double best = -kInfinity;
    for (Index i : racing_) {
      if (is_solved(i) || awaits_pass(i) || table[i].upper < best) continue;
      refine(i, enough);
      best = std::max(best, table[i].lower - tolerance_);
      refined = true;
    }
    if (refined) return;
  }
  awaits_pass(rival) ? pass_with_others(rival, leader, enough) : refine(rival, enough);
}

bool ScoreTable::awaits_pass(Index i) const {
  const Entry& entry = entries_[i];
  return !entry.solved && entry.source && entry.source->awaits_pass(entry.place);
}

// The others are those that the leader's own refinement is unlikely to send away.
void ScoreTable::pass_with_others(Index rival, Index leader, double enough) {
  LazyScores* const source = entries_[rival].source;
  passing_.clear(), places_.clear();
  for (Index i : racing_) {
    const bool threat = i != leader && entries_[i].value.upper > estimate(leader);
    if (!(i == rival || (threat && entries_[i].source == source && awaits_pass(i)))) continue;
    passing_.push_back(i), places_.push_back(entries_[i].place);
  }
  source->refine_together(places_, enough);
  for (Index i : passing_) {
    entries_[i].refined = true;
    read(entries_[i]);
  }
}

}  // namespace anyglm
