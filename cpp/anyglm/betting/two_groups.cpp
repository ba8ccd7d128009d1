#include "anyglm/betting/two_groups.hpp"

#include <algorithm>
#include <cmath>

#include "anyglm/betting/sweep.hpp"
#include "anyglm/betting/wealth.hpp"

namespace anyglm {
namespace {

// For rare events the best stake is about the lift, so this favours lifts of a tenth and more.
constexpr double kExperimentKnee = 0.12;
constexpr double kRatioTolerance = 1e-8;

const PerStake& experiment_prior() {
  static const PerStake prior = stake_prior(kExperimentKnee);
  return prior;
}

// The bet on treated_share T_B - control_share T_A, for shares in [0, 1].
class PairedBet {
 public:
  PairedBet(const TwoGroups& groups, double offset)
      : treated_cost_(groups.treated.cost()), control_cost_(groups.control.cost()) {
    Ledger treated = groups.treated, control = groups.control;
    treated.add_to_total(offset * groups.weight);
    control.add_to_total(offset * groups.weight);
    treated_ = treated.total(), control_ = control.total();
    error_ = treated.total_error() + control.total_error();
  }

  double treated() const { return treated_; }
  double control() const { return control_; }
  double error() const { return error_; }

  PerStake costs(double treated_share, double control_share) const {
    PerStake sum = treated_cost_.at(treated_share);
    const PerStake control = control_cost_.at(-control_share);
    for (int k = 0; k < kStakes; ++k) sum[k] += control[k];
    return sum;
  }

  // Against a ratio, which is `position` up to 1, and 1 / (2 - position) from there to 2. Each
  // exponent is concave on either half.
  PerStake exponents(double position) const {
    const double treated_share = std::min(1.0, 2 - position),
                 control_share = std::min(1.0, position);
    return wealth_exponents(experiment_prior(), costs(treated_share, control_share),
                            treated_share * treated_ - control_share * control_, error_);
  }

 private:
  CostCurve treated_cost_, control_cost_;
  double treated_, control_, error_;
};

// The first ratio from `outer`, 0 or 2, that the bet does not rule out.
double ratio_end(const PairedBet& bet, double outer, double threshold) {
  double known = outer;
  PerStake at_known = bet.exponents(known);
  const auto rules_out = [&](double from, double to) {
    if (from != known) at_known = bet.exponents(known = from);
    PerStake least = bet.exponents(to);
    for (int k = 0; k < kStakes; ++k) least[k] = std::min(least[k], at_known[k]);
    return log_sum_exp_floor(least) >= threshold;
  };
  double position = sweep_inwards(outer, 1, kRatioTolerance, rules_out);
  if (position == 1) position = sweep_inwards(1, 2 - outer, kRatioTolerance, rules_out);
  return position <= 1 ? position : 1 / (2 - position);
}

}  // namespace

Effect TwoGroups::difference(double threshold) const {
  if (weight == 0) return {NAN, {-1, 1}, 0};
  const PairedBet bet(*this, 0);
  const Wealth wealth(experiment_prior(), bet.costs(1, 1));
  const double total = bet.treated() - bet.control();
  Bracket interval{-1, 1};
  interval.raise((total - bet.error() - wealth.reach(1, threshold)) / weight);
  interval.cap((total + bet.error() + wealth.reach(-1, threshold)) / weight);
  const double estimate = std::min(std::max(total / weight, interval.lower), interval.upper);
  return {estimate, interval, wealth.log_at(total, bet.error())};
}

Effect TwoGroups::ratio(double offset, double threshold) const {
  const PairedBet bet(*this, offset);
  return {bet.treated() / bet.control(),
          {ratio_end(bet, 0, threshold), ratio_end(bet, 2, threshold)},
          log_sum_exp_floor(bet.exponents(1))};
}

void TwoGroups::archive(Archive& archive, const std::string& name) {
  treated.archive(archive, name + ".treated");
  control.archive(archive, name + ".control");
  archive.field(name + ".weight", weight);
  if (!(weight >= 0 && std::isfinite(weight))) Archive::damaged(name);
}

}  // namespace anyglm
