#include "anyglm/betting/experiment_watch.hpp"

#include <map>

#include "anyglm/betting/wealth.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

constexpr ResponseKind kOnUnitScale{true, 1};

// The most that one response in [0, 1] can vary, from the total of `units` of them.
double largest_variance(double total, double units) {
  return total * (units - total) / (units * std::max(units - 1, 1.0));
}

}  // namespace

void ExperimentWatch::see_block(const ExperimentRows& rows, const std::vector<ArmRows>& parts) {
  for (const ArmRows& part : parts) {
    const ArmSample& sample = part.sample;
    across_blocks_.add(part.arm, sample.plain.total(), sample.sums.units);
    if (parts[0].arm != 0 || part.arm == 0) continue;
    const ArmSample& control = parts[0].sample;
    const SplitShift shift =
        split_shift({rows.totals, rows.units, rows.totals, rows.units}, parts[0].rows, part.rows);
    SplitShift& sum = treatments_[part.arm - 1].shift;
    sum.bias += shift.bias / scale_.range();
    sum.variance += shift.variance * (control.plain.squares() + sample.plain.squares()) /
                    (control.sums.units + sample.sums.units);
  }
  if (rows.grouped) see_totals(rows, parts);
}

// Rows are compared only within a cell: those that have the same level of every covariate.
void ExperimentWatch::see_totals(const ExperimentRows& rows, const std::vector<ArmRows>& parts) {
  std::map<std::uint64_t, std::vector<RowList>> cells;
  RepeatWatch series(Index(parts.size()));
  for (std::size_t position = 0; position < parts.size(); ++position) {
    for (const Index i : parts[position].rows) {
      std::uint64_t key = 0;
      for (std::size_t j = 0; j < levels_.size(); ++j) {
        if (levels_[j] > 0) key = key * 1'000'003 + std::uint64_t(rows.covariates(i, Index(j)));
      }
      std::vector<RowList>& arms = cells[key];
      if (arms.empty() || rows.arms[arms.back()[0]] != rows.arms[i]) arms.emplace_back();
      arms.back().push_back(i);
      shared_.rates.add(rows.totals[i], rows.units[i]);
      series.add(Index(position), scale_.to_unit(rows.totals[i], rows.units[i]), rows.units[i]);
      poll_interrupt(100);
    }
  }
  for (const auto& cell : cells) see_cell(rows, cell.second);
  if (cells.size() == 1) shared_.within_blocks += series.evidence(kOnUnitScale);
}

// Days or countries may differ as they like, because every arm has its share of each. Users may
// not. So rows that pair up are judged by their differences, and the others within each arm.
void ExperimentWatch::see_cell(const ExperimentRows& rows, const std::vector<RowList>& arms) {
  const auto total = [&](Index i) { return scale_.to_unit(rows.totals[i], rows.units[i]); };
  const auto rate = [&](Index i) { return total(i) / rows.units[i]; };
  const auto pairs_up = [&](const RowList& arm) { return are_paired(rows.units, arms[0], arm); };
  if (arms.size() > 1 && std::all_of(arms.begin() + 1, arms.end(), pairs_up)) {
    for (auto arm = arms.begin() + 1; arm != arms.end(); ++arm) {
      Scatter differences;
      for (std::size_t k = 0; k < arm->size(); ++k) {
        const Index a = arms[0][k], b = (*arm)[k];
        const double units = rows.units[a] + rows.units[b];
        differences.add(rate(b) - rate(a), rows.units[a] * rows.units[b] / units,
                        largest_variance(total(a) + total(b), units));
      }
      // A table of frequencies may list its two outcomes in either order.
      if (arm->size() > 2 || std::abs(rate(arm->front()) - rate(arm->back())) < 1)
        shared_.paired += differences.dispersion();
    }
    return;
  }
  for (const RowList& arm : arms) {
    if (arm.size() == 2 && std::abs(rate(arm[0]) - rate(arm[1])) == 1) continue;
    double sum = 0, units = 0;
    for (const Index i : arm) sum += total(i), units += rows.units[i];
    Scatter rates;
    for (const Index i : arm) rates.add(rate(i), rows.units[i], largest_variance(sum, units));
    shared_.unpaired += rates.dispersion();
  }
}

// Large blocks are left out, because an effect that changes over time would show in them too.
void ExperimentWatch::see_bet(Index arm, const ArmSample& control, const ArmSample& treated,
                              bool waited) {
  constexpr double kMostUnitsOfFewUsers = 2000, kMostUnitsOfUser = 200;
  const double a = control.sums.units, b = treated.sums.units;
  const double rows = control.sums.rows + treated.sums.rows;
  Treatment& own = treatments_[arm - 1];
  ++own.bets, own.large += a + b > kMostUnitsOfUser * rows;
  if (rows == a + b || (a + b > kMostUnitsOfFewUsers && !waited)) return;
  own.waited += waited;
  own.small_bets.add(treated.plain.total() / b - control.plain.total() / a, a * b / (a + b),
                     largest_variance(control.plain.total() + treated.plain.total(), a + b));
}

ExperimentSigns ExperimentWatch::signs(Index arm, double variance, double score) const {
  const Treatment& own = treatments_.at(arm - 1);
  Dispersion within = shared_.paired, users = shared_.unpaired;
  within += shared_.unpaired;
  if (own.waited > 0) users += own.small_bets.dispersion();
  const double clear = std::max(within.excess(), own.small_bets.dispersion().excess());
  // A few users cannot show their habits beyond chance. A hint of them counts against a finding
  // that would not survive it.
  constexpr double kHint = 1, kCheckingBets = 6, kSurvivingScore = 3.5;
  const double hinted = users.excess(kHint);
  const bool faint = square(score) < square(kSurvivingScore) * hinted;

  // A bias counts from half a standard error on. Up to 1.3, it must also be beyond chance.
  const double least_bias = std::clamp(9 * own.shift.variance, 0.25 * variance, 1.7 * variance);
  const double most = scale_.low() + scale_.range();
  const auto faint_if = [](bool seen) { return seen ? Sign::kFaint : Sign::kNone; };
  return {clear > 0 ? clear : hinted,
          clear > 0 ? Sign::kClear : faint_if(faint),
          faint_if(own.waited > 0 && own.large == 0 && own.bets < kCheckingBets),
          shared_.rates.sign({most == 1, most}),
          std::max(shared_.within_blocks.sign(), across_blocks_.evidence(kOnUnitScale).sign()),
          square(own.shift.bias) > least_bias ? Sign::kClear : Sign::kNone,
          Sign::kNone};
}

void ExperimentWatch::archive(Archive& archive) {
  archive_sums(archive, "signs", shared_);
  across_blocks_.archive(archive);
  for (std::size_t i = 0; i < treatments_.size(); ++i)
    archive_sums(archive, "arm" + std::to_string(i + 1) + ".signs", treatments_[i]);
}

// A bet on whether each unit goes to the arm, with its planned share as the guess.
bool departs_from_plan(const Vector& counts, const Vector& shares) {
  constexpr double kFalseMismatch = 0.002, kMismatchKnee = 0.03;
  const double units = counts.sum();
  const Index tests = shares.size() == 2 ? 1 : shares.size();
  for (Index arm = 0; arm < tests; ++arm) {
    Ledger ledger;
    ledger.add_bounded(1, shares[arm], counts[arm], units);
    const Wealth wealth(stake_prior(kMismatchKnee), ledger.cost().at());
    if (wealth.log_at(counts[arm] - units * shares[arm], 4 * kEpsilon * units) >=
        ville_threshold(kFalseMismatch / double(tests)))
      return true;
  }
  return false;
}

// Losing units that did nothing raises an arm's mean m. Each z of the shortfall in its count then
// adds sqrt(m / (1 - m)) to the z of the difference.
bool loss_could_explain(const Matrix& tallies, const Vector& shares, Index arm, double score) {
  constexpr double kLeastShortfall = 2.2, kSurvivingScore = 2.5;
  if (shares.size() == 0) return false;
  const double units = tallies(0, 0) + tallies(0, arm);
  const double share = shares[arm] / (shares[0] + shares[arm]);
  const double excess = (tallies(0, arm) - share * units) / std::sqrt(units * share * (1 - share));
  const double shortfall = score > 0 ? -excess : excess;  // of the arm that seems better
  const double total = tallies(1, 0) + tallies(1, arm);
  return shortfall > kLeastShortfall &&
         std::abs(score) - shortfall * std::sqrt(total / (units - total)) < kSurvivingScore;
}

}  // namespace anyglm
