// One choice among the arms that survived the screen. Each contender climbs a ladder of sources of
// brackets, cheapest first, and the bracket that most stands in the way of a decision is refined.
#pragma once

#include <deque>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/lazy/known_set.hpp"
#include "anyglm/lazy/lazy_scores.hpp"
#include "anyglm/lazy/newton_brackets.hpp"
#include "anyglm/lazy/prober.hpp"
#include "anyglm/lazy/screen.hpp"

namespace anyglm {

// The source that a contender would use next.
enum class Stage { kOuterInBall, kProbe, kPool, kNewton, kExhausted };

struct Contender {
  Index arm;
  Bracket value;
  double estimate;
  Stage stage;
  int slot = -1;  // of its Probe
  int steps = 0;
  double sensitivity = 0;  // dh/dU
};

// The sources, which last from round to round, and buffers that each contest reuses.
template <int D>
struct Ladder {
  Ladder(const Likelihood& rows, const Space& parameters)
      : likelihood(rows),
        space(parameters),
        known(rows, space),
        prober(space, rows, known.outer()),
        newton(rows, space),
        probing(space.dim() >= tuning::probe::kFromDim && !space.has_faces() &&
                rows.family().self_concordance()),
        rotated(space.dim()) {}

  const Likelihood& likelihood;
  const Space& space;
  KnownSet<D> known;
  Screen<D> screen;
  Prober<D> prober;
  NewtonBrackets<D> newton;
  const bool probing;

  Sublevel<D> set;
  std::vector<Contender> contenders;
  std::deque<Probe<D>> slots;
  Vec<D> rotated;
};

template <int D>
class Contest {
 public:
  // `out` holds the arms that the ladder's screen has just left.
  Contest(Ladder<D>& ladder, const RowsView& arms, double tolerance, Shortlist& out)
      : ladder_(ladder),
        set_(ladder.set),
        contenders_(ladder.contenders),
        arms_(arms),
        tolerance_(tolerance),
        out_(out) {}

  void run() {
    ladder_.known.describe(set_);
    enter();
    bool settled = settle(contenders_, tolerance_);
    while (!settled && refine_some()) settled = settle(contenders_, tolerance_);
    out_.keep(contenders_, settled);
  }

 private:
  template <int>
  friend class AllScores;

  // In a crowd, the favourite's lower bound first sends away every arm too short to reach it.
  void enter() {
    contenders_.clear();
    Contender favourite = start(ladder_.screen.favourite());
    if (out_.arms.size() > tuning::contest::kSmallCrowd && !ladder_.probing && open(favourite)) {
      refine(favourite, favourite);
    }
    const double needed =
        std::max(0.0, favourite.value.lower - tolerance_) / ladder_.space.radius();
    const double shortest = square(needed) * (1 - 4 * margin::kRotation);
    for (Index arm : out_.arms) {
      if (arm == favourite.arm) {
        contenders_.push_back(favourite);
      } else if (ladder_.screen.rotated(arm).squaredNorm() >= shortest) {
        contenders_.push_back(start(arm));
      }
    }
  }

  Contender start(Index arm) {
    Contender c = {arm, {}, 0, Stage::kOuterInBall};
    const Eigen::Map<const Vec<D>> x(row_of(arms_, arm).data(), arms_.cols());
    const double length = x.norm(), reach = ladder_.space.radius() * length;
    c.value.cap(reach * (1 + margin::kAnyDot) + margin::kLostLength);
    ladder_.rotated = ladder_.screen.rotated(arm);
    const double outer = ladder_.known.outer().support(ladder_.rotated), centre = x.dot(set_.inner);
    c.value.cap(outer + margin::kRotation * reach);

    if (set_.inner_loss <= set_.level.lower) c.value.lower = centre - margin::kAnyDot * reach;
    // Only a guess at the order; a low one, so that a refined arm stays the leader.
    const double guess = centre + tuning::contest::kFirstGuess * (outer - centre);
    c.estimate = ladder_.probing ? std::min(c.value.upper, guess) : c.value.upper;
    if (length < margin::kShortest) {
      c.stage = Stage::kExhausted;
    } else if (!ladder_.probing) {
      c.stage = Stage::kPool;
    }
    out_.record(arm, c.value);
    return c;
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
      refine(*leader, *leader);
    } else if (contenders_.size() > guess::kCrowd) {
      refine_crowd(*leader);
    } else {
      refine(*rival, *leader);
    }
    return true;
  }

  static bool comes_first(const Contender& leader, const Contender& rival) {
    if (leader.slot < 0) return true;
    const bool unknown = rival.slot < 0;
    const double doubt = unknown ? tuning::contest::kUnknownDoubt * rival.value.width()
                                 : rival.value.upper - rival.estimate;
    return (rival.value.upper < leader.estimate && leader.estimate - leader.value.lower > doubt) ||
           (!unknown && leader.value.width() > 2 * rival.value.width());
  }

  bool open(const Contender& c) const {
    return c.stage != Stage::kExhausted &&
           c.value.width() > tolerance_ / tuning::contest::kNarrowEnough;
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

  // With many contenders, finding the next one would cost more than refining it.
  void refine_crowd(Contender& leader) {
    Contender* best = &leader;
    for (Contender& c : contenders_) {
      if (!open(c) || c.value.upper < best->value.lower - tolerance_) continue;
      refine(c, *best);
      if (c.value.lower > best->value.lower) best = &c;
    }
    poll_interrupt(Index(contenders_.size()) * 100);
  }

  void refine(Contender& c, const Contender& leader) {
    KnownSet<D>& known = ladder_.known;
    const double from_level =
        tuning::contest::kLevelShare * c.sensitivity * known.least_loss().width();
    if (c.stage > Stage::kOuterInBall && known.level().above_least_loss &&
        from_level > c.value.width() && known.tighten()) {
      known.describe(set_);
    }
    switch (c.stage) {
      case Stage::kOuterInBall:
        ladder_.rotated = ladder_.screen.rotated(c.arm);
        if (&c != &leader) {
          c.value.cap(
              known.outer().support_in_ball(ladder_.rotated, leader.value.lower - tolerance_));
        }
        c.stage = Stage::kProbe;
        break;
      case Stage::kProbe:
        probe(c, leader);
        break;
      case Stage::kPool:
        consult_pool(c);
        break;
      case Stage::kNewton:
        step_newton(c);
        break;
      case Stage::kExhausted:
        break;
    }
    if (!(c.estimate <= c.value.upper)) c.estimate = c.value.upper;
    if (c.estimate < c.value.lower) c.estimate = c.value.lower;
    out_.record(c.arm, c.value);
  }

  Probe<D>& slot_of(Contender& c) {
    auto& slots = ladder_.slots;
    if (c.slot >= 0) return slots[c.slot];
    if (slots_used_ == int(slots.size())) slots.emplace_back(arms_.cols());
    c.slot = slots_used_++;
    Probe<D>& probe = slots[c.slot];
    probe.x = row_of(arms_, c.arm);
    probe.tau = 0;
    probe.count = 0;
    probe.estimate = c.estimate;
    probe.sensitivity = c.sensitivity;
    return probe;
  }

  bool ready_to_probe(Contender& c) {
    if (c.slot >= 0) return true;
    Probe<D>& probe = slot_of(c);
    probe.rotated_x = ladder_.screen.rotated(c.arm);
    if (ladder_.prober.aim(probe, set_)) return true;
    c.stage = Stage::kPool;
    return false;
  }

  // Other arms that will need a first probe anyway join the sweep.
  void probe(Contender& first, const Contender& leader) {
    constexpr int kPerSweep = tuning::probe::kPerSweep;
    Contender* batch[kPerSweep];
    ExpansionRef points[kPerSweep];
    int count = 0;
    if (ready_to_probe(first)) batch[count++] = &first;
    if (leader.slot >= 0 && &first != &leader && contenders_.size() <= tuning::contest::kCrowd) {
      for (Contender& c : contenders_) {
        if (count == kPerSweep) break;
        if (c.stage == Stage::kOuterInBall) refine(c, leader);
        if (c.stage != Stage::kProbe || c.slot >= 0 || c.value.upper < leader.value.upper) continue;
        if (ready_to_probe(c)) batch[count++] = &c;
      }
    }
    for (int k = 0; k < count; ++k) points[k] = slot_of(*batch[k]).point.ref();
    ladder_.likelihood.catch_up(points, count);
    for (int k = 0; k < count; ++k) {
      Contender& c = *batch[k];
      Probe<D>& probe = slot_of(c);
      const bool more =
          ladder_.prober.absorb(probe, set_, leader.value.lower - tolerance_, c.value);
      c.estimate = std::min(probe.estimate, c.value.upper);
      c.sensitivity = probe.sensitivity =
          (c.value.upper - probe.x.dot(set_.inner)) / (2 * (set_.level.upper - set_.inner_loss));
      if (!more || probe.count == tuning::probe::kMostPerArm) c.stage = Stage::kPool;
      out_.record(c.arm, c.value);
    }
  }

  void consult_pool(Contender& c) {
    Probe<D>& slot = slot_of(c);
    c.stage = Stage::kNewton;
    if (!ladder_.newton.from_pool(slot, set_, c.value)) {
      if (slot.count > 0) {
        slot.next = slot.point.theta;
        slot.previous = set_.inner;
        return step_newton(c);
      }
      ladder_.newton.from_centre(ladder_.known.tracker(), slot, set_, c.value);
    }
    c.estimate = slot.estimate;
    c.sensitivity = slot.sensitivity;
  }

  void step_newton(Contender& c) {
    Probe<D>& slot = slot_of(c);
    const bool stepped = ladder_.newton.step(slot, set_, c.value);
    if (!stepped || ++c.steps == tuning::newton::kMaxSteps) c.stage = Stage::kExhausted;
    c.estimate = slot.estimate;
    c.sensitivity = slot.sensitivity;
  }

  Ladder<D>& ladder_;
  Sublevel<D>& set_;
  std::vector<Contender>& contenders_;
  const RowsView& arms_;
  const double tolerance_;
  Shortlist& out_;
  int slots_used_ = 0;
};

template <int D>
class AllScores final : public LazyScores {
 public:
  AllScores(Ladder<D>& ladder, const RowsView& arms, double tolerance)
      : arms_(arms), contenders_(ladder.contenders), contest_(ladder, arms_, tolerance, unused_) {
    ladder.screen.run(ladder.known.outer(), arms, 0, unused_);
    ladder.known.describe(ladder.set);
    contenders_.clear();
    for (Index arm = 0; arm < arms.rows(); ++arm) contenders_.push_back(contest_.start(arm));
  }

  Bracket bracket(Index arm) const override { return contenders_[arm].value; }
  double estimate(Index arm) const override { return contenders_[arm].estimate; }

  bool refine(Index arm, double) override {
    Contender& c = contenders_[arm];
    if (!contest_.open(c)) return false;
    const Contender nobody = {-1, {}, 0, Stage::kExhausted};
    contest_.refine(c, nobody);
    return true;
  }

 private:
  RowsView arms_;
  std::vector<Contender>& contenders_;
  Shortlist unused_;
  Contest<D> contest_;
};

}  // namespace anyglm
