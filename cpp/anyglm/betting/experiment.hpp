// A randomised experiment, read block by block: each treatment is a TwoGroups with the control, and
// the treatments share delta equally. Units wait until their block has both the treatment and the
// control. The size of the state, and the cost of a look, do not grow with the units.
#pragma once

#include <vector>

#include "anyglm/betting/experiment_watch.hpp"
#include "anyglm/betting/linear_guess.hpp"
#include "anyglm/betting/two_groups.hpp"
#include "anyglm/common/object_lock.hpp"

namespace anyglm {

inline constexpr Index kMaxExperimentArms = 1'000;

class Experiment {
 public:
  struct Answer {
    double estimate, lower, upper, p_value;
  };
  // What is known of one treatment. The lift is NaN if responses may be negative.
  struct Look {
    double units;  // of it and the control, in the bets so far
    Answer difference, lift;
  };
  static constexpr Index kLookFields = sizeof(Look) / sizeof(double);

  // The units of a treatment and the control that are in no bet.
  struct Unused {
    double waiting, left_out;
  };

  // `shares` is the planned split, which sums to 1, or is empty.
  Experiment(Index arms, const CovariateLevels& levels, Bracket bounds, double delta,
             const Vector& shares);

  ObjectLock& lock() { return lock_; }

  // Adds all the blocks or none. `ends` has the row after each block's last. Labelled blocks are
  // known to be different periods, whereas others may be the arms of one period in turn.
  void update(const ExperimentRows& rows, const std::vector<Index>& ends, bool labelled);

  Index blocks() const { return Index(history_.size()) / treatments() - 1; }
  // A treatment, from 1, as it stood after so many blocks.
  const Look& look(Index arm, Index blocks) const;
  Unused unused(Index arm) const;
  ExperimentSigns signs(Index arm) const;
  // For each arm, its units and their total response.
  const Matrix& tallies() const { return state_.tallies; }

  void archive(Archive& archive);

 private:
  struct Comparison {
    TwoGroups plain, adjusted;  // the second takes off each unit's predicted response
    double units = 0, left_out = 0;
    ArmSample waiting;  // of one arm, since the other's arrival ends the wait
    bool control_waits = false;
  };
  struct State {
    std::vector<Comparison> comparisons;
    Matrix tallies;
    Vector guesses;  // each arm's recent mean, on the unit scale
    LinearGuess prediction;
    ExperimentWatch watch;
  };

  Index treatments() const { return Index(state_.comparisons.size()); }
  void check(const ExperimentRows& rows, const std::vector<Index>& ends) const;
  void add_block(State& state, const ExperimentRows& rows, Index begin, Index end,
                 bool labelled) const;
  ArmSample sample(const State& state, const ExperimentRows& rows, const ArmRows& part) const;
  void compare(State& state, Index arm, ArmSample control, ArmSample treated, bool labelled) const;
  Look assess(const Comparison& comparison) const;

  CovariateLevels levels_;
  UnitScale scale_;
  Vector shares_;
  double threshold_;
  State state_;
  bool departs_from_plan_ = false;
  std::vector<Look> history_;  // every treatment, before the first block and after each
  ObjectLock lock_;
};

}  // namespace anyglm
