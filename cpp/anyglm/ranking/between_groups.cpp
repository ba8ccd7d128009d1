// A group's entries of G add up to the rises of its meetings with the other groups, since those
// inside it cancel. Each rise is at least its value at the lower end of its range. That leaves only
// so much room for the meetings with one other group, and so bounds how far above it the group
// lies.
#include <algorithm>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"
#include "anyglm/ranking/range_map.hpp"
#include "anyglm/ranking/tuning.hpp"

namespace anyglm {
namespace {

// A meeting between two groups, from the side of one.
struct Crossing {
  int from, to;  // groups
  int item, opponent, advantage;
  RiseCurve curve;
  double least;  // of the rise
};

// Sorted by their groups.
std::vector<Crossing> crossings_of(const Votes& votes, const ScoreRanges& ranges,
                                   const ItemGroups& groups) {
  std::vector<Crossing> crossings;
  for (std::size_t e = 0; e < votes.meetings.size(); ++e) {
    poll_interrupt(300);
    const Meeting& meeting = votes.meetings[e];
    if (groups.of(meeting.first) == groups.of(meeting.second)) continue;
    for (const int sign : {1, -1}) {
      const int item = sign > 0 ? meeting.first : meeting.second;
      const int opponent = meeting.first + meeting.second - item;
      const RiseCurve curve = ranges.curves[e].seen_by(sign);
      crossings.push_back({int(groups.of(item)), int(groups.of(opponent)), item, opponent,
                           sign * meeting.advantage, curve, curve.rise(curve.range.lower)});
    }
  }
  std::stable_sort(crossings.begin(), crossings.end(), [](const Crossing& a, const Crossing& b) {
    return std::pair(a.from, a.to) < std::pair(b.from, b.to);
  });
  return crossings;
}

// The most that sign times the sum of these items' entries of G can be.
double most_points(const ScoreEquation& equation, const std::vector<Index>& items, double sign) {
  const VoteNoise& noise = equation.noise;
  Vector v = Vector::Zero(equation.votes.dim());
  v(items).setConstant(sign);
  const auto block = noise.variance()(items, items);
  const double variance = block.sum() + margin::kSecondOrder * block.trace();
  const double luck =
      std::min(noise.by_bets(v), noise.by_ellipsoids(variance, double(items.size())));
  return std::max(v.dot(equation.surplus) + luck, 0.0) + equation.rounding(items).sum();
}

// The least distance, up to `known`, that is ruled out along with all greater ones.
template <class RulesOut>
double first_ruled_out(double known, RulesOut rules_out) {
  constexpr int kHalvings = 20;
  double inner = 0, outer = std::min(known, tuning::kWidestRange);
  if (!rules_out(outer)) return known;
  for (int step = 0; step < kHalvings; ++step) {
    const double middle = (inner + outer) / 2;
    (rules_out(middle) ? outer : inner) = middle;
  }
  return outer;
}

}  // namespace

void bound_between_groups(const ScoreEquation& equation, const ScoreRanges& ranges,
                          const ItemGroups& groups, ScoreBounds& bounds) {
  const std::vector<Crossing> crossings = crossings_of(equation.votes, ranges, groups);
  if (crossings.empty()) return;
  // What one group gains, another loses, so either one's points may set the limit.
  Vector room_to_gain(groups.count()), room_to_lose(groups.count());
  for (Index group = 0; group < groups.count(); ++group) {
    poll_interrupt(100 * equation.votes.items);
    room_to_gain[group] = most_points(equation, groups.members(group), 1);
    room_to_lose[group] = most_points(equation, groups.members(group), -1);
  }
  for (const Crossing& each : crossings)
    room_to_gain[each.from] -= each.least, room_to_lose[each.to] -= each.least;

  Matrix& upper = bounds.upper;
  for (auto begin = crossings.begin(), end = begin; begin != crossings.end(); begin = end) {
    const Index from = begin->from, to = begin->to, a = groups.anchor(from), b = groups.anchor(to);
    while (end != crossings.end() && end->from == from && end->to == to) ++end;
    poll_interrupt(200 * (end - begin));
    const double room = std::min(room_to_gain[from], room_to_lose[to]);
    // If D_a - D_b is this distance, each meeting's t falls short of it by at most the slack.
    const double reach = first_ruled_out(upper(a, b), [&](double distance) {
      double used = 0;
      for (auto each = begin; each != end; ++each) {
        const double slack = upper(a, each->item) + upper(each->opponent, b) +
                             bounds.most_advantage(-each->advantage);
        used += std::max(each->curve.rise(distance - slack) - each->least, 0.0);
      }
      return used > room;
    });
    for (const Index k : groups.members(to)) {
      for (const Index i : groups.members(from))
        upper(i, k) = std::min(upper(i, k), upper(i, a) + reach + upper(b, k));
    }
  }
}

}  // namespace anyglm
