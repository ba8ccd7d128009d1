#include "anyglm/ranking/exact_bounds.hpp"

#include <algorithm>

#include "anyglm/common/rounding.hpp"
#include "anyglm/ranking/range_map.hpp"
#include "anyglm/ranking/shared_opponents.hpp"
#include "anyglm/ranking/tuning.hpp"

namespace anyglm {
namespace {

ScoreEquation equation_at(const Votes& votes, const Vector& shown, double delta) {
  const Vector zeros = Vector::Zero(votes.dim());
  ScoreEquation equation{votes, VoteNoise(votes, delta), zeros, zeros};
  // A term is at most its count times the widest range, and is a closed form of z, which is
  // rounded.
  const double per_vote = (margin::dot(Index(votes.meetings.size())) + margin::kClosedForm) * 4 *
                          (tuning::kWidestRange + shown.lpNorm<Eigen::Infinity>());
  for (const Meeting& meeting : votes.meetings) {
    const double count = meeting.all.count();
    meeting.add_to(equation.surplus, meeting.all.points() - count * sigmoid(meeting.dot(shown)));
    for (const auto [at, sign] : meeting.entries(votes.items))
      equation.rounding[at] += std::abs(sign) * count * per_vote;
  }
  return equation;
}

// Bounds on D, given that it lies in the ranges. They hold 0, and a NaN counts as no bound.
ScoreBounds one_pass(const ScoreEquation& equation, const ScoreRanges& ranges) {
  const auto outwards = [](double end) {
    return end < kInfinity ? std::max(end, 0.0) * (1 + margin::kSolvedDigits) : kInfinity;
  };
  auto [groups, bounds] = bound_linked_items(equation, ranges);
  bounds.upper = bounds.upper.unaryExpr(outwards);
  bounds.advantage = {-outwards(-bounds.advantage.lower), outwards(bounds.advantage.upper)};
  const Index items = equation.votes.items;
  bound_between_groups(equation, ranges, ItemGroups(items), bounds);
  if (groups.count() < items) bound_between_groups(equation, ranges, groups, bounds);
  bounds.upper = bounds.upper.unaryExpr(outwards);
  return std::move(bounds);
}

// Sets each end of each range, as a distance from 0, to change(that distance, what `bounds` allow).
template <class Change>
void change_ends(const Votes& votes, const ScoreBounds& bounds, ScoreRanges& ranges,
                 Change change) {
  const auto change_both = [&](Bracket& range, const Bracket& found) {
    range = {-change(-range.lower, -found.lower), change(range.upper, found.upper)};
  };
  for (std::size_t e = 0; e < votes.meetings.size(); ++e)
    change_both(ranges.curves[e].range, bounds.of(votes.meetings[e]));
  change_both(ranges.advantage, bounds.advantage);
}

// Widens the ranges until a pass confirms them, and returns that pass. An end that cannot be
// confirmed becomes infinite, and then needs no confirming.
ScoreBounds find_fixed_point(const ScoreEquation& equation, ScoreRanges& ranges) {
  for (int pass = 0;; ++pass) {
    ScoreBounds bounds = one_pass(equation, ranges);
    bool confirmed = true;
    change_ends(equation.votes, bounds, ranges, [&](double end, double found) {
      const bool holds = found < end || end == kInfinity;
      confirmed &= holds;
      const double wider = std::max(end, found * tuning::kRangeGrowth + margin::kSolvedDigits);
      const bool out_of_time = pass >= (holds ? 2 : 1) * tuning::kPatientPasses;
      return wider > tuning::kWidestRange || out_of_time ? kInfinity : wider;
    });
    if (confirmed) return bounds;
  }
}

// The true scores are now known to lie within `bounds`, so every further pass is valid too.
void narrow(const ScoreEquation& equation, ScoreRanges& ranges, ScoreBounds& bounds) {
  for (int pass = 0; pass < tuning::kMostNarrowingPasses; ++pass) {
    double gained = 0, ends = 0;
    change_ends(equation.votes, bounds, ranges, [&](double end, double found) {
      if (found > tuning::kWidestRange) return end;
      gained += std::max(1 - found / end, 0.0), ++ends;
      return std::min(end, found);
    });
    if (!(gained > tuning::kLeastNarrowing * ends)) return;
    const ScoreBounds next = one_pass(equation, ranges);
    bounds.upper = bounds.upper.cwiseMin(next.upper);
    bounds.advantage.raise(next.advantage.lower);
    bounds.advantage.cap(next.advantage.upper);
  }
}

}  // namespace

ScoreBounds exact_bounds(const Votes& votes, const Vector& shown, double delta) {
  const ScoreEquation equation = equation_at(votes, shown, delta);
  ScoreRanges ranges{{}, {0, 0}};
  for (const Meeting& meeting : votes.meetings)
    ranges.curves.push_back({meeting.all.count(), meeting.dot(shown), {0, 0}});
  ScoreBounds bounds = find_fixed_point(equation, ranges);
  narrow(equation, ranges, bounds);
  close_under_chains(bounds.upper);

  // From D to the scores.
  const double rounding = margin::kAnyDot * (1 + shown.lpNorm<Eigen::Infinity>());
  const auto scores = shown.head(votes.items);
  bounds.upper = bounds.upper.array() * (1 + margin::kAnyDot) + rounding;
  bounds.upper.colwise() += scores;
  bounds.upper.rowwise() -= scores.transpose();
  bounds.upper.diagonal().setZero();
  bounds.advantage.lower += shown[votes.items] - rounding;
  bounds.advantage.upper += shown[votes.items] + rounding;

  for (int pass = 0; pass < tuning::kMostOpponentPasses; ++pass) {
    if (!order_by_shared_opponents(votes, equation.noise, shown, bounds)) break;
    close_under_chains(bounds.upper);
  }
  return bounds;
}

}  // namespace anyglm
