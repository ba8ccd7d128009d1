// The sources of brackets on h(x), cheapest first, and how one arm climbs them. Which arm climbs
// next is for a contest, or a caller of LazyScores, to say.
#pragma once

#include <deque>

#include "anyglm/lazy/cubic_model.hpp"
#include "anyglm/lazy/interior_point.hpp"
#include "anyglm/lazy/known_set.hpp"
#include "anyglm/lazy/newton_brackets.hpp"
#include "anyglm/lazy/prober.hpp"
#include "anyglm/lazy/screen.hpp"

namespace anyglm {

// The source that a contender would use next.
enum class Stage { kOuterInSpace, kCubic, kPass, kPool, kNewton, kExhausted };

struct Entrant {
  Index arm;
  double upper;
};

struct Contender {
  Index arm;
  Bracket value;
  double estimate;
  Stage stage;
  int slot = -1;  // of its Probe
  short steps = 0, interior_runs = 0;
  bool read = false;       // by any source beyond the outer ellipsoid
  double sensitivity = 0;  // dh/dU
};

template <int D>
class Ladder {
 public:
  Ladder(const Likelihood& likelihood, const Space& space)
      : likelihood_(likelihood),
        space_(space),
        known_(likelihood, space),
        cubic_(likelihood),
        prober_(space, likelihood, known_.outer()),
        newton_(likelihood, space),
        interior_(likelihood, space),
        probing_((space.dim() >= tuning::probe::kFromDim || space.has_faces()) &&
                 likelihood.family().self_concordance()),
        rotated_(space.dim()) {}

  const Likelihood& likelihood() const { return likelihood_; }
  KnownSet<D>& known() { return known_; }
  Screen<D>& screen() { return screen_; }
  bool probing() const { return probing_; }

  // Starts on the arms that the screen has just seen. Both arguments outlive the climb.
  void begin(const RowsView& arms, Shortlist& out) {
    arms_ = &arms, out_ = &out;
    slots_used_ = 0;
    free_slots_.clear();
    slot_is_arm_ = probing_ && arms.size() <= tuning::probe::kMostRememberedEntries;
    known_.describe(set_);
    if (probing_) prober_.memory().begin(arms);
  }

  // An arm that is likely to score well: the last choice if the arms have come back.
  Index likely_winner() {
    return prober_.memory().in_use() && last_choice_ < arms_->rows() ? last_choice_
                                                                     : screen_.favourite();
  }
  void note_choice(Index arm) { last_choice_ = arm; }

  // The arms that may reach `enough`, by upper bounds that cost less than to start them.
  const std::vector<Entrant>& entrants(const std::vector<Index>& arms, double enough) {
    entrants_.clear();
    const double radius = space_.radius() * (1 + 2 * margin::kRotation);
    const double shortest = square(std::max(0.0, enough - margin::kLostProduct) / radius);
    for (Index arm : arms) {
      const auto x = screen_.rotated(arm);
      const double squared_length = x.squaredNorm();
      if (squared_length < shortest) continue;
      const double length = std::sqrt(squared_length);
      Bracket value;
      value.cap(radius * (length + margin::kLostLength));
      if (length >= margin::kShortest) {
        value.cap(known_.outer().usual_support(x, length));
        if (value.upper >= enough && prober_.memory().has(arm))
          value.cap(prober_.remembered_bound(arm, rotated_ = x, set_.level.upper, enough));
      }
      out_->record(arm, value);
      if (value.upper >= enough) entrants_.push_back({arm, value.upper});
    }
    return entrants_;
  }

  Contender start(Index arm, double known_bound = kInfinity) {
    Contender c = {arm, {-kInfinity, known_bound}, 0, Stage::kPool};
    const Eigen::Map<const Vec<D>> x(row_of(*arms_, arm).data(), arms_->cols());
    const double length = x.norm(), reach = space_.radius() * length;
    c.value.cap(reach * (1 + margin::kAnyDot) + margin::kLostLength);
    if (space_.is_box())
      c.value.cap(space_.enclose(row_of(*arms_, arm)).upper + margin::kAnyDot * reach +
                  margin::kLostLength);
    const double outer = known_.outer().first().support(screen_.rotated(arm));
    const double centre = x.dot(set_.inner);
    c.value.cap(outer + margin::kRotation * reach);

    if (set_.inner_loss <= set_.level.lower) c.value.lower = centre - margin::kAnyDot * reach;
    // Only a guess at the order; a low one, so that a refined arm stays the leader.
    const double guess = centre + tuning::contest::kFirstGuess * (outer - centre);
    c.estimate = probing_ ? std::min(c.value.upper, guess) : c.value.upper;
    if (length < margin::kShortest) {
      c.stage = Stage::kExhausted;
    } else if (probing_ && remembers(arm, x)) {
      Probe<D>& probe = slot_of(c, true);
      prober_.recall(probe);
      c.estimate = std::min(c.value.upper, probe.estimate);
      c.sensitivity = probe.sensitivity;
      c.stage = likelihood_.can_resume(probe.point) ? Stage::kPass : first_reading();
    } else if (probing_) {
      c.stage = (known_.outer().inside_ball() && space_.is_ball()) ||
                        (known_bound < kInfinity && prober_.memory().has(arm))
                    ? first_reading()
                    : Stage::kOuterInSpace;
    }
    out_->record(arm, c.value);
    return c;
  }

  // Uses the contender's next source, which may stop early once h(x) is below `enough`.
  void refine(Contender& c, double enough) {
    if (c.stage == Stage::kPass) {
      Contender* const alone = &c;
      return pass(&alone, 1, enough);
    }
    if (c.stage == Stage::kExhausted) return;
    if (c.stage > Stage::kOuterInSpace) narrow_level(c);
    if (c.stage == Stage::kOuterInSpace) {
      rotated_ = screen_.rotated(c.arm);
      if (enough > -kInfinity) c.value.cap(prober_.outer_bound(rotated_, enough));
      c.stage = first_reading();
    } else if (c.stage == Stage::kCubic) {
      read_cubic(c, enough);
    } else if (meets_walls(c)) {
      go_through_interior(c, enough);
    } else if (c.stage == Stage::kPool) {
      consult_pool(c);
    } else {
      step_newton(c);
    }
    finish(c, enough);
  }

  int passes_of(const Contender& c) const { return c.slot < 0 ? 0 : slots_[c.slot].passes; }

  // One sweep of the rows for at most tuning::probe::kPerSweep contenders at Stage::kPass.
  void pass(Contender* const* contenders, int count, double enough) {
    namespace guess = tuning::probe;
    Contender* batch[guess::kPerSweep];
    ExpansionRef points[guess::kPerSweep] = {};
    int size = 0;
    for (int k = 0; k < count; ++k) {
      Contender& c = *contenders[k];
      narrow_level(c);
      if (!aim(c)) continue;
      Probe<D>& probe = slots_[c.slot];
      const double depth = set_.level.lower - set_.inner_loss;
      const double unknown = probe.readings ? c.value.width() / probe.sensitivity : depth;
      prober_.prepare_pass(probe, guess::kRoughShare * std::min(unknown, guess::kFirstGap * depth));
      batch[size] = &c, points[size++] = probe.point.ref();
    }
    likelihood_.catch_up(points, size);
    for (int k = 0; k < size; ++k) {
      Contender& c = *batch[k];
      Probe<D>& probe = slots_[c.slot];
      const bool more = prober_.read_pass(probe, reading_) && absorb(c, enough);
      if (++probe.passes == guess::kMostPerArm || !more) c.stage = Stage::kPool;
      finish(c, enough);
    }
  }

 private:
  Stage first_reading() const { return cubic_.may_pay() ? Stage::kCubic : Stage::kPass; }

  // A shallow set has no known point until the least loss is known to a share of its depth.
  void narrow_level(const Contender& c) {
    namespace guess = tuning::contest;
    if (!known_.level().above_least_loss) return;
    const Bracket& least = known_.least_loss();
    bool tightened =
        guess::kLevelShare * c.sensitivity * least.width() > c.value.width() && known_.tighten();
    while (least.width() > guess::kDepthShare * known_.level().value && known_.tighten())
      tightened = true;
    if (tightened) known_.describe(set_);
  }

  // A beaten arm hands on its probe, so that a crowd needs few of them.
  void finish(Contender& c, double enough) {
    if (c.value.upper < enough && c.slot >= 0 && !slot_is_arm_ && c.stage <= Stage::kPool) {
      free_slots_.push_back(c.slot);
      c.slot = -1;
    }
    if (!(c.estimate <= c.value.upper)) c.estimate = c.value.upper;
    if (c.estimate < c.value.lower) c.estimate = c.value.lower;
    out_->record(c.arm, c.value);
  }

  // Fixed arms come back round after round, and their last points are still nearly right.
  template <class Arm>
  bool remembers(Index arm, const Arm& x) const {
    return slot_is_arm_ && arm < Index(slots_.size()) && slots_[arm].basis >= 0 &&
           slots_[arm].x == x;
  }

  Probe<D>& slot_of(Contender& c, bool remembered = false) {
    if (c.slot >= 0) return slots_[c.slot];
    if (free_slots_.empty()) {
      c.slot = slot_is_arm_ ? int(c.arm) : slots_used_++;
    } else {
      c.slot = free_slots_.back();
      free_slots_.pop_back();
    }
    while (c.slot >= int(slots_.size())) slots_.emplace_back(arms_->cols());
    Probe<D>& probe = slots_[c.slot];
    probe.recalled = remembered || remembers(c.arm, row_of(*arms_, c.arm));
    if (!probe.recalled) {
      probe.x = row_of(*arms_, c.arm);
      probe.basis = -1;
      probe.tau = 0;
      probe.estimate = c.estimate;
      probe.sensitivity = c.sensitivity;
    }
    if (probing_) probe.rotated_x = screen_.rotated(c.arm);
    probe.arm = c.arm;
    probe.aimed = false;
    probe.readings = probe.passes = 0;
    return probe;
  }

  bool aim(Contender& c) {
    if (prober_.aim(slot_of(c), set_)) return true;
    c.stage = Stage::kPool;
    return false;
  }

  bool absorb(Contender& c, double enough) {
    Probe<D>& probe = slots_[c.slot];
    c.read = true;
    prober_.bound(probe, reading_, set_, enough, c.value);
    const bool more = c.value.upper < enough || prober_.learn(probe, reading_, set_);
    probe.estimate = c.estimate = std::min(probe.estimate, c.value.upper);
    c.sensitivity = probe.sensitivity;
    return more;
  }

  // The model is left once its own error, and not the aim, makes up much of the bracket.
  void read_cubic(Contender& c, double enough) {
    if (!aim(c)) return;
    Probe<D>& probe = slots_[c.slot];
    c.stage = Stage::kPass;
    if constexpr (D == kAnyDim) {
      if (!cubic_.read(probe.point.theta, known_.outer(), reading_)) return;
      namespace guess = tuning::cubic;
      ++out_->cubic_readings;
      const bool in_stages = enough > -kInfinity && space_.dim() >= guess::kStagesFromDim;
      while (cubic_.can_sharpen()) {
        if (in_stages) prober_.bound(probe, reading_, set_, enough, c.value);
        if (c.value.upper < enough) break;
        cubic_.sharpen(reading_);
      }
      if (!absorb(c, enough) || probe.aimed) {
        probe.aimed = true;  // a pass reads the same point
      } else if (probe.readings < guess::kMostPerArm &&
                 probe.sensitivity * probe.doubt < guess::kOwnShare * c.value.width()) {
        c.stage = Stage::kCubic;
      }
    }
  }

  // Whether the bracket is still so wide that Newton's steps would run from one wall to the next.
  bool meets_walls(const Contender& c) const {
    namespace guess = tuning::interior;
    if (D != kAnyDim || c.interior_runs > 0) return c.interior_runs == 1;
    const bool stuck = c.steps >= guess::kNewtonSteps;
    const double least = stuck ? guess::kFromWidthAfterNewton : guess::kFromWidth;
    return (probing_ || stuck) &&
           c.value.width() * likelihood_.largest_norm() > least * arms_->row(c.arm).norm() &&
           interior_.applies();
  }

  // The first run decides nearly every contest. After a second, Newton's method has the last word.
  void go_through_interior(Contender& c, double enough) {
    if constexpr (D == kAnyDim) {
      namespace guess = tuning::interior;
      Probe<D>& slot = slot_of(c);
      const double gap = c.interior_runs++ == 0 ? guess::kFirstGap : guess::kLastGap;
      interior_.narrow(slot, set_, gap, enough, c.value);
      c.read = true;
      c.stage = Stage::kNewton;
      c.estimate = slot.estimate;
      c.sensitivity = slot.sensitivity;
    }
  }

  void consult_pool(Contender& c) {
    Probe<D>& slot = slot_of(c);
    c.stage = Stage::kNewton;
    c.read = true;
    if (!newton_.from_pool(slot, set_, c.value)) {
      if (slot.readings > 0) {
        prober_.aim(slot, set_);
        slot.next = slot.point.theta;
        slot.previous = set_.inner;
        return step_newton(c);
      }
      newton_.from_centre(known_.tracker(), slot, set_, c.value);
    }
    remember_next(slot);
    c.estimate = slot.estimate;
    c.sensitivity = slot.sensitivity;
  }

  void remember_next(Probe<D>& slot) {
    if (!probing_ || !slot.next.allFinite()) return;
    slot.point.move_to(slot.next);
    space_.pull_inside(slot.point.theta);
    slot.basis = 0;  // there has been at least one
  }

  void step_newton(Contender& c) {
    Probe<D>& slot = slot_of(c);
    const bool stepped = newton_.step(slot, set_, c.value);
    if (stepped) remember_next(slot);
    if (!stepped || ++c.steps == tuning::newton::kMaxSteps) c.stage = Stage::kExhausted;
    c.estimate = slot.estimate;
    c.sensitivity = slot.sensitivity;
  }

  const Likelihood& likelihood_;
  const Space& space_;
  KnownSet<D> known_;
  Screen<D> screen_;
  CubicModel cubic_;
  Prober<D> prober_;
  NewtonBrackets<D> newton_;
  InteriorPoint interior_;
  const bool probing_;

  // Of the present climb.
  const RowsView* arms_ = nullptr;
  Shortlist* out_ = nullptr;
  Sublevel<D> set_;
  std::deque<Probe<D>> slots_;
  std::vector<Entrant> entrants_;
  std::vector<int> free_slots_;
  int slots_used_ = 0;
  bool slot_is_arm_ = false;

  Index last_choice_ = 0;
  Reading reading_;
  Vec<D> rotated_;
};

}  // namespace anyglm
