// The signs that an experiment's rows are not what its bet takes them for. It keeps sums alone.
#pragma once

#include "anyglm/betting/arm_sample.hpp"
#include "anyglm/betting/experiment_rows.hpp"
#include "anyglm/betting/unit_scale.hpp"
#include "anyglm/signs/dispersion.hpp"
#include "anyglm/signs/rates.hpp"
#include "anyglm/signs/repeats.hpp"
#include "anyglm/signs/split_shift.hpp"

namespace anyglm {

struct ExperimentSigns {
  double dispersion;  // over the most that independent units can have
  Sign overdispersion, unchecked, rates, repeats, split_shift, split_mismatch;
};

// One arm's part of a block.
struct ArmRows {
  Index arm;
  RowList rows;
  ArmSample sample;
};

class ExperimentWatch {
 public:
  ExperimentWatch(Index arms, const CovariateLevels& levels, UnitScale scale)
      : levels_(levels), scale_(scale), across_blocks_(arms), treatments_(arms - 1) {}

  // `parts` has the arms that are present, in rising order.
  void see_block(const ExperimentRows& rows, const std::vector<ArmRows>& parts);
  // The two samples that a treatment's comparison has just bet on.
  void see_bet(Index arm, const ArmSample& control, const ArmSample& treated, bool waited);

  // All but the mismatch. The treatment's bet has paid for `variance`, and has this z score.
  ExperimentSigns signs(Index arm, double variance, double score) const;

  void archive(Archive& archive);

 private:
  struct Shared {
    Dispersion paired, unpaired;
    RateWatch rates;
    RepeatEvidence within_blocks;
  };
  struct Treatment {
    SplitShift shift;    // on the unit scale
    Scatter small_bets;  // the differences in blocks that may each be a few users
    // Counts of bets: all, those that waited for an arm as single users do, and those whose rows
    // are too large for users.
    double bets = 0, waited = 0, large = 0;
  };

  void see_totals(const ExperimentRows& rows, const std::vector<ArmRows>& parts);
  void see_cell(const ExperimentRows& rows, const std::vector<RowList>& arms);

  CovariateLevels levels_;
  UnitScale scale_;
  Shared shared_;
  RepeatWatch across_blocks_;
  std::vector<Treatment> treatments_;
};

// An anytime test of the arms' counts of units against their planned shares.
bool departs_from_plan(const Vector& counts, const Vector& shares);

// Whether a treatment and the control are uneven enough that lost units could explain a difference
// with this z score. `tallies` has each arm's units and its total on the unit scale.
bool loss_could_explain(const Matrix& tallies, const Vector& shares, Index arm, double score);

}  // namespace anyglm
