#include "anyglm/ranking/shared_opponents.hpp"

#include <algorithm>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"
#include "anyglm/families/scalar_formulas.hpp"

namespace anyglm {
namespace {

// An item's meetings. Its true rate of points is the mean of their fitted win rates.
struct Schedule {
  struct Fixture {
    int opponent, side;  // the side is the advantage + 1
    double share;        // of the item's votes
    Bracket rate;
  };

  std::vector<Fixture> fixtures;
  VoteTally tally;
};

std::vector<Schedule> schedules_of(const Votes& votes, const ScoreBounds& bounds) {
  std::vector<Schedule> schedules(votes.items);
  for (const Meeting& meeting : votes.meetings) {
    poll_interrupt(200);
    const Bracket z = bounds.of(meeting);
    const double count = meeting.all.count();
    Schedule &first = schedules[meeting.first], &second = schedules[meeting.second];
    first.tally += meeting.all, second.tally += meeting.all.seen_by(-1);
    first.fixtures.push_back(
        {meeting.second, 1 + meeting.advantage, count, {sigmoid(z.lower), sigmoid(z.upper)}});
    second.fixtures.push_back(
        {meeting.first, 1 - meeting.advantage, count, {sigmoid(-z.upper), sigmoid(-z.lower)}});
  }
  for (Schedule& schedule : schedules) {
    for (Schedule::Fixture& fixture : schedule.fixtures) fixture.share /= schedule.tally.count();
  }
  return schedules;
}

}  // namespace

bool order_by_shared_opponents(const Votes& votes, const VoteNoise& noise, const Vector& shown,
                               ScoreBounds& bounds) {
  const std::vector<Schedule> schedules = schedules_of(votes, bounds);
  bool ordered = false;
  for (Index k = 0; k < votes.items; ++k) {
    const VoteTally& low = schedules[k].tally;
    std::vector<std::array<Schedule::Fixture, 3>> by_opponent(votes.items);
    double least_rate = 0;  // of k
    for (const Schedule::Fixture& fixture : schedules[k].fixtures) {
      by_opponent[fixture.opponent][fixture.side] = fixture;
      least_rate += fixture.share * fixture.rate.lower;
    }
    for (Index i = 0; i < votes.items; ++i) {
      const VoteTally& high = schedules[i].tally;
      const bool is_open = shown[i] > shown[k] && !(bounds.upper(k, i) < 0);
      if (!is_open || low.count() == 0 || high.count() == 0) continue;
      poll_interrupt(100 + 5 * std::int64_t(schedules[i].fixtures.size()));
      const double lead = high.points() / high.count() - low.points() / low.count() -
                          noise.by_bets(i, -1 / high.count(), k, 1 / low.count());
      // The lead is at most `unshared` + `shared` tanh(g / 4).
      double unshared = margin::kSolvedDigits - least_rate, shared = 0;
      for (const Schedule::Fixture& mine : schedules[i].fixtures) {
        // Their own meeting is matched with itself, where the rates are twice as far apart.
        const bool is_direct = mine.opponent == k;
        const Schedule::Fixture& theirs = by_opponent[is_direct ? i : mine.opponent][mine.side];
        const double common = std::min(mine.share, theirs.share);
        shared += is_direct ? 2 * common : common;
        unshared += (mine.share - common) * mine.rate.upper;
        if (common > 0) unshared += common * theirs.rate.lower;
      }
      if (!(shared > 0 && lead > unshared)) continue;
      const double gap = 4 * std::atanh(std::min((lead - unshared) / shared, 0.99));
      bounds.upper(k, i) = -std::min(gap, shown[i] - shown[k]);
      ordered = true;
    }
  }
  return ordered;
}

}  // namespace anyglm
