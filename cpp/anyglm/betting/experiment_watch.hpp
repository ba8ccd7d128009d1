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
  double overdispersion;  // as Dispersion::excess
  Sign rates, repeats;
  bool split_shift, split_mismatch;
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

  // All but the mismatch. `variance` is what the treatment's bet has paid for.
  ExperimentSigns signs(Index arm, double variance) const;

  void archive(Archive& archive);

 private:
  struct Shared {
    Dispersion dispersion;
    RateWatch rates;
    RepeatEvidence within_blocks;
  };
  struct Treatment {
    SplitShift shift;    // on the unit scale
    Scatter small_bets;  // the differences in blocks that may each be a few users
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

}  // namespace anyglm
