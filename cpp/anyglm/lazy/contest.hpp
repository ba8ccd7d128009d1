// One choice among the arms that survived the screen. The bracket that most stands in the way of a
// decision is the next to be refined.
#pragma once

#include "anyglm/common/interrupt.hpp"
#include "anyglm/lazy/ladder.hpp"

namespace anyglm {

inline bool is_open(const Contender& c, double tolerance) {
  return c.stage != Stage::kExhausted &&
         c.value.width() > tolerance / tuning::contest::kNarrowEnough;
}

template <int D>
class Contest {
 public:
  // The ladder has begun on `arms`. `contenders` is in order of index.
  Contest(Ladder<D>& ladder, const RowsView& arms, double tolerance,
          std::vector<Contender>& contenders)
      : ladder_(ladder), contenders_(contenders), arms_(arms), tolerance_(tolerance) {}

  // Takes the arms that the screen left.
  void enter(const std::vector<Index>& screened) {
    contenders_.clear();
    if (screened.size() > tuning::contest::kSmallCrowd) return enter_many(screened);
    for (Index arm : screened) contenders_.push_back(ladder_.start(arm));
  }

  void run(Shortlist& out) {
    bool settled = settle(contenders_, tolerance_);
    while (!settled && refine_some()) settled = settle(contenders_, tolerance_);
    out.keep(contenders_, settled);
    ladder_.note_choice(out.arms.front());
  }

 private:
  bool open(const Contender& c) const { return is_open(c, tolerance_); }

  // An arm below this has lost to the leader.
  double bar(const Contender& leader) const { return leader.value.lower - tolerance_; }

  // The favourite gets a lower bound first, and arms that cannot reach it never enter.
  //
  // While the set touches the ball, many arms of one length may tie at S ||x||. They are tried in
  // order, and the first that reaches this ceiling makes the later ones needless.
  void enter_many(const std::vector<Index>& screened) {
    Contender favourite = ladder_.start(ladder_.likely_winner());
    while (!favourite.read && open(favourite)) ladder_.refine(favourite, -kInfinity);
    const std::vector<Entrant>& entrants = ladder_.entrants(screened, bar(favourite));
    if (entrants.empty()) return contenders_.push_back(favourite);
    double tie = -kInfinity, earlier = -kInfinity;
    for (const Entrant& each : entrants) tie = std::max(tie, each.upper - tied_margin(tolerance_));
    const auto ties = [&](const Entrant& each) { return each.upper >= tie; };
    const bool tied = std::size_t(std::count_if(entrants.begin(), entrants.end(), ties)) >
                      tuning::contest::kSmallCrowd;
    for (const auto& [arm, upper] : entrants) {
      Contender& c =
          contenders_.emplace_back(arm == favourite.arm ? favourite : ladder_.start(arm, upper));
      while (tied && earlier < tie && c.value.lower < tie && c.value.upper >= tie && open(c))
        ladder_.refine(c, bar(favourite));
      if (c.value.lower >= tie && earlier < bar(c)) return;
      earlier = std::max(earlier, c.value.upper);
    }
  }

  // False if no bracket can be refined.
  bool refine_some() {
    namespace guess = tuning::contest;
    Contender* leader = &contenders_.front();
    for (Contender& c : contenders_) {
      if (c.estimate > leader->estimate + tolerance_ / guess::kLeadsBy) leader = &c;
    }
    Contender* rival = nullptr;
    for (Contender& c : contenders_) {
      if (&c != leader && open(c) && (!rival || c.value.upper > rival->value.upper)) rival = &c;
    }
    if (!rival && !open(*leader)) return false;

    if (rival && arms_.row(rival->arm) == arms_.row(leader->arm)) {
      drop_copies(leader->arm);
    } else if (!rival || (open(*leader) && comes_first(*leader, *rival))) {
      ladder_.refine(*leader, -kInfinity);
    } else if (contenders_.size() > guess::kCrowd) {
      refine_crowd(*leader);
    } else if (rival->stage == Stage::kOuterInSpace) {
      for (Contender& c : contenders_) {
        if (c.stage == Stage::kOuterInSpace && &c != leader) ladder_.refine(c, bar(*leader));
      }
    } else if (rival->stage == Stage::kPass) {
      pass_with_others(*rival, *leader);
    } else {
      ladder_.refine(*rival, bar(*leader));
    }
    return true;
  }

  static bool comes_first(const Contender& leader, const Contender& rival) {
    if (!leader.read) return true;
    // A reading of the cubic model is nearly free beside a pass.
    if ((leader.stage == Stage::kCubic) != (rival.stage <= Stage::kCubic) && rival.read)
      return leader.stage == Stage::kCubic;
    const double doubt = rival.read ? rival.value.upper - rival.estimate
                                    : tuning::contest::kUnknownDoubt * rival.value.width();
    return (rival.value.upper < leader.estimate && leader.estimate - leader.value.lower > doubt) ||
           (rival.read && leader.value.width() > 2 * rival.value.width());
  }

  void drop_copies(Index arm) {
    bool seen = false;
    std::size_t kept = 0;
    for (const Contender& c : contenders_) {
      const bool copy = arms_.row(c.arm) == arms_.row(arm);
      if (!copy || !seen) contenders_[kept++] = c;
      seen |= copy;
    }
    contenders_.resize(kept);
  }

  // Other arms that will need a first pass anyway join the sweep.
  void pass_with_others(Contender& first, const Contender& leader) {
    Contender* batch[tuning::probe::kPerSweep] = {&first};
    int count = 1;
    for (Contender& c : contenders_) {
      if (count == tuning::probe::kPerSweep) break;
      if (&c == &first || &c == &leader) continue;
      while (c.stage < Stage::kPass && c.value.upper > leader.estimate)
        ladder_.refine(c, bar(leader));
      if (c.stage == Stage::kPass && c.value.upper > leader.estimate && ladder_.passes_of(c) == 0)
        batch[count++] = &c;
    }
    ladder_.pass(batch, count, bar(leader));
  }

  // With many contenders, finding the next one would cost more than refining it. Those that are
  // furthest behind on the ladder go up together, and the most promising first.
  void refine_crowd(Contender& leader) {
    std::vector<Contender*> queue;
    Stage lowest = Stage::kPool;
    for (Contender& c : contenders_) {
      if (!open(c)) continue;
      queue.push_back(&c);
      if (&c != &leader) lowest = std::min(lowest, c.stage);
    }
    if (ladder_.probing()) {
      std::sort(queue.begin(), queue.end(),
                [](auto* a, auto* b) { return a->value.upper > b->value.upper; });
    }
    Contender *best = &leader, *batch[tuning::probe::kPerSweep];
    int count = 0;
    const auto follow = [&](Contender* c) { best = c->value.lower > best->value.lower ? c : best; };
    const auto sweep = [&] {
      ladder_.pass(batch, count, bar(*best));
      for (; count > 0; --count) follow(batch[count - 1]);
    };
    for (Contender* c : queue) {
      if ((lowest < Stage::kPool && c->stage > lowest) || c->value.upper < bar(*best)) continue;
      if (c->stage == Stage::kPass) {
        batch[count++] = c;
        if (count == tuning::probe::kPerSweep) sweep();
      } else {
        ladder_.refine(*c, c == best ? -kInfinity : bar(*best));
        follow(c);
      }
    }
    if (count > 0) sweep();
    poll_interrupt(Index(contenders_.size()) * 100);
  }

  Ladder<D>& ladder_;
  std::vector<Contender>& contenders_;
  const RowsView& arms_;
  const double tolerance_;
};

}  // namespace anyglm
