// A randomised experiment, read block by block: each treatment is a TwoGroups with the control, and
// the treatments share delta equally. Its size, and the cost of a look, do not grow with the units.
#pragma once

#include <vector>

#include "anyglm/betting/linear_guess.hpp"
#include "anyglm/betting/two_groups.hpp"
#include "anyglm/betting/unit_scale.hpp"
#include "anyglm/common/object_lock.hpp"

namespace anyglm {

inline constexpr Index kMaxExperimentArms = 1'000;

// Rows in the order of their blocks. A row is `units` units of one arm; arm 0 is the control.
struct ExperimentRows {
  VectorView arms, totals, units;
  RowsView covariates;
};

class Experiment {
 public:
  struct Answer {
    double estimate, lower, upper, p_value;
  };
  // What is known of one treatment. The lift is NaN if responses may be negative.
  struct Look {
    double units;  // of it and the control, in the blocks that have both
    Answer difference, lift;
  };
  static constexpr Index kLookFields = sizeof(Look) / sizeof(double);

  Experiment(Index arms, Index covariates, Bracket bounds, double delta);

  ObjectLock& lock() { return lock_; }

  // Adds all the blocks or none. `ends` has the row after each block's last.
  void update(const ExperimentRows& rows, const std::vector<Index>& ends);

  Index blocks() const { return Index(history_.size()) / treatments() - 1; }
  Index idle_blocks() const { return state_.idle_blocks; }
  // A treatment, from 1, as it stood after so many blocks.
  const Look& look(Index arm, Index blocks) const;
  // For each arm, its units and their total response in the blocks that compared it with another.
  const Matrix& tallies() const { return state_.tallies; }

  void archive(Archive& archive);

 private:
  struct Comparison {
    TwoGroups plain, adjusted;  // the second takes off each unit's predicted response
    double units = 0;
  };
  struct State {
    std::vector<Comparison> comparisons;
    Matrix tallies;
    Vector guesses;  // each arm's recent mean, on the unit scale
    LinearGuess prediction;
    Index idle_blocks = 0;
  };
  // One arm's part of a block.
  struct Group {
    std::vector<Index> rows;
    double units = 0, total = 0, unit_total = 0;
  };

  Index treatments() const { return Index(state_.comparisons.size()); }
  void check(const ExperimentRows& rows, const std::vector<Index>& ends) const;
  std::vector<Group> split(const ExperimentRows& rows, Index begin, Index end) const;
  void add_block(State& state, const ExperimentRows& rows, const std::vector<Group>& groups) const;
  void bet(const State& state, const ExperimentRows& rows, const Group& group, Index arm,
           double weight, Ledger& ledger) const;
  void bet_on_residuals(const State& state, const ExperimentRows& rows, const Group& group,
                        double weight, Ledger& ledger) const;
  Look assess(const Comparison& comparison) const;

  Index covariates_;
  UnitScale scale_;
  double threshold_;
  State state_;
  std::vector<Look> history_;  // every treatment, before the first block and after each
  ObjectLock lock_;
};

}  // namespace anyglm
