#include "anyglm/betting/experiment.hpp"

#include <cstring>

#include "anyglm/betting/recent_mean.hpp"
#include "anyglm/betting/wealth.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

constexpr Index kWorkOfLook = 100'000;

// Whether so few earlier units make a worse guess than a group's own mean, bought with hindsight.
bool too_few_to_guess(double earlier, double units) {
  constexpr double kEnoughUnits = 256;
  return earlier < std::min(units, kEnoughUnits);
}

Index checked_count(const char* name, Index count, Index least, Index most) {
  if (count < least || count > most)
    fail("an experiment takes from ", least, " to ", most, " ", name, ", got ", count);
  return count;
}

}  // namespace

Experiment::Experiment(Index arms, Index covariates, Bracket bounds, double delta)
    : covariates_(checked_count("covariates", covariates, 0, kMaxDim)),
      scale_(bounds),
      state_{std::vector<Comparison>(checked_count("arms", arms, 2, kMaxExperimentArms) - 1),
             Matrix::Zero(2, arms), Vector::Zero(arms), LinearGuess(covariates)} {
  check_delta(delta);
  threshold_ = ville_threshold(delta) + ville_threshold(1 / double(treatments()));
  history_.assign(treatments(), assess(Comparison{}));
}

void Experiment::update(const ExperimentRows& rows, const std::vector<Index>& ends) {
  check(rows, ends);
  State state = state_;
  std::vector<Look> looks(history_.end() - treatments(), history_.end());
  Index begin = 0;
  for (const Index end : ends) {
    add_block(state, rows, split(rows, begin, end));
    for (const Comparison& comparison : state.comparisons) {
      const Look last = looks[looks.size() - treatments()];
      looks.push_back(comparison.units == last.units ? last : assess(comparison));
      poll_interrupt(kWorkOfLook);
    }
    begin = end;
  }
  history_.insert(history_.end(), looks.begin() + treatments(), looks.end());
  state_ = std::move(state);
}

void Experiment::check(const ExperimentRows& rows, const std::vector<Index>& ends) const {
  const Index n = rows.arms.size();
  if (rows.totals.size() != n || rows.units.size() != n || rows.covariates.rows() != n)
    fail("lengths differ among an experiment's columns");
  if (!std::is_sorted(ends.begin(), ends.end()) ||
      (ends.empty() ? n != 0 : ends.front() < 0 || ends.back() != n))
    fail("the blocks must divide the rows");
  check_rows("covariates", rows.covariates, covariates_);
  for (Index i = 0; i < n; ++i) {
    if (!(rows.arms[i] >= 0 && rows.arms[i] <= double(treatments()) && rows.units[i] >= 0 &&
          rows.units[i] <= kMaxMagnitude && std::isfinite(rows.totals[i])))
      fail("row ", i, " has an arm, a response or a count of units that is out of range");
  }
}

std::vector<Experiment::Group> Experiment::split(const ExperimentRows& rows, Index begin,
                                                 Index end) const {
  std::vector<Group> groups(treatments() + 1);
  for (Index i = begin; i < end; ++i) {
    if (rows.units[i] == 0) continue;
    Group& group = groups[Index(rows.arms[i])];
    group.rows.push_back(i);
    group.units += rows.units[i];
    group.total += rows.totals[i];
    group.unit_total += scale_.to_unit(rows.totals[i], rows.units[i]);
  }
  return groups;
}

void Experiment::add_block(State& state, const ExperimentRows& rows,
                           const std::vector<Group>& groups) const {
  const Group& control = groups[0];
  const auto present = [](const Group& group) { return group.units > 0; };
  if (!present(control) || std::none_of(groups.begin() + 1, groups.end(), present)) {
    ++state.idle_blocks;
    return;
  }
  for (Index arm = 1; arm <= treatments(); ++arm) {
    const Group& treated = groups[arm];
    if (!present(treated)) continue;
    Comparison& pair = state.comparisons[arm - 1];
    const double units = treated.units + control.units;
    const double treated_weight = control.units / units, control_weight = treated.units / units;
    pair.units += units;
    pair.adjusted.weight = pair.plain.weight += treated_weight * treated.units;
    bet(state, rows, treated, arm, treated_weight, pair.plain.treated);
    bet(state, rows, control, 0, control_weight, pair.plain.control);
    if (covariates_ == 0) continue;
    if (too_few_to_guess(state.prediction.units(), units)) {
      bet(state, rows, treated, arm, treated_weight, pair.adjusted.treated);
      bet(state, rows, control, 0, control_weight, pair.adjusted.control);
    } else {
      bet_on_residuals(state, rows, treated, treated_weight, pair.adjusted.treated);
      bet_on_residuals(state, rows, control, control_weight, pair.adjusted.control);
    }
  }

  // Only now may the guesses see this block.
  for (Index arm = 0; arm <= treatments(); ++arm) {
    const Group& group = groups[arm];
    if (!present(group)) continue;
    state.guesses[arm] += share_of_recent_mean(state.tallies(0, arm), group.units) *
                          (group.unit_total / group.units - state.guesses[arm]);
    state.tallies(0, arm) += group.units;
    state.tallies(1, arm) += group.total;
  }
  if (covariates_ == 0) return;
  std::vector<Index> order;
  for (const Group& group : groups) order.insert(order.end(), group.rows.begin(), group.rows.end());
  std::sort(order.begin(), order.end());
  for (const Index i : order) {
    const double units = rows.units[i];
    state.prediction.learn(row_of(rows.covariates, i),
                           scale_.to_unit(rows.totals[i], units) / units, units);
    poll_interrupt(covariates_ * covariates_);
  }
  state.prediction.refit();
}

void Experiment::bet(const State& state, const ExperimentRows& rows, const Group& group, Index arm,
                     double weight, Ledger& ledger) const {
  const bool hindsight = too_few_to_guess(state.tallies(0, arm), group.units);
  const double guess =
      std::clamp(hindsight ? group.unit_total / group.units : state.guesses[arm], 0.0, 1.0);
  double squares = 0;
  for (const Index i : group.rows) {
    const double units = rows.units[i];
    squares += ledger.add_bounded(weight, guess, scale_.to_unit(rows.totals[i], units), units);
  }
  if (hindsight) ledger.pay_for_hindsight(weight, group.units, squares);
  poll_interrupt(20 * Index(group.rows.size()));
}

// Both groups are drawn alike, so the means of their predictions cancel.
void Experiment::bet_on_residuals(const State& state, const ExperimentRows& rows,
                                  const Group& group, double weight, Ledger& ledger) const {
  for (const Index i : group.rows) {
    const double units = rows.units[i], guess = state.prediction(row_of(rows.covariates, i));
    ledger.add_bounded(weight, guess, scale_.to_unit(rows.totals[i], units), units);
    ledger.add_to_total(-weight * units * guess);
  }
}

Experiment::Look Experiment::assess(const Comparison& comparison) const {
  const auto p_value = [&](const Effect& effect) {
    return std::min(1.0, double(treatments()) * std::exp(-effect.log_wealth));
  };
  const Effect gap = (covariates_ ? comparison.adjusted : comparison.plain).difference(threshold_);
  const double range = scale_.range();
  Look look{comparison.units,
            {range * gap.estimate, std::max(-range, range * gap.interval.lower - scale_.error()),
             std::min(range, range * gap.interval.upper + scale_.error()), p_value(gap)},
            {NAN, NAN, NAN, NAN}};
  if (scale_.low() >= 0) {
    const Effect ratio = comparison.plain.ratio(scale_.low() / range, threshold_);
    look.lift = {ratio.estimate - 1, ratio.interval.lower * (1 - 4 * kEpsilon) - 1,
                 ratio.interval.upper * (1 + 4 * kEpsilon) - 1, p_value(ratio)};
  }
  return look;
}

const Experiment::Look& Experiment::look(Index arm, Index blocks) const {
  if (arm < 1 || arm > treatments() || blocks < 0 || blocks > this->blocks())
    fail("there is no treatment ", arm, " after ", blocks, " blocks");
  return history_[blocks * treatments() + arm - 1];
}

void Experiment::archive(Archive& archive) {
  for (Index i = 0; i < treatments(); ++i) {
    const std::string name = "arm" + std::to_string(i + 1);
    Comparison& comparison = state_.comparisons[i];
    archive.field(name + ".units", comparison.units);
    comparison.plain.archive(archive, name);
    if (covariates_) comparison.adjusted.archive(archive, name + ".adjusted");
  }
  archive.field("tallies", state_.tallies);
  archive.field("guesses", state_.guesses);
  archive.field("idle_blocks", state_.idle_blocks);
  if (covariates_) state_.prediction.archive(archive);

  // An archive holds no NaN, so a value that no answer can take stands for it.
  constexpr double kNoAnswer = -kInfinity;
  std::vector<double> flat(history_.size() * kLookFields);
  std::memcpy(flat.data(), history_.data(), flat.size() * sizeof(double));
  std::replace_if(flat.begin(), flat.end(), [](double x) { return std::isnan(x); }, kNoAnswer);
  archive.field("history", flat);
  if (!archive.reading()) return;
  if (flat.empty() || flat.size() % (kLookFields * treatments()) != 0) Archive::damaged("history");
  if (!state_.guesses.allFinite() || !state_.tallies.allFinite()) Archive::damaged("tallies");
  std::replace(flat.begin(), flat.end(), kNoAnswer, double(NAN));
  history_.resize(flat.size() / kLookFields);
  std::memcpy(history_.data(), flat.data(), flat.size() * sizeof(double));
}

}  // namespace anyglm
