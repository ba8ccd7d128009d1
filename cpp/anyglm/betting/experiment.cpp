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

// Whether chance cannot explain that `waiting` units of one arm all came before a block with `same`
// units of it and `other` of the other arm. They are then from a period without that other arm.
bool is_another_period(double waiting, double same, double other) {
  constexpr double kLeastChance = 1e-6;
  const double all = waiting + same + other;
  return std::min(other * std::log((same + other) / all),
                  waiting * std::log((same + waiting) / all)) < std::log(kLeastChance);
}

Index checked_arms(Index arms) {
  if (arms < 2 || arms > kMaxExperimentArms)
    fail("an experiment takes from 2 to ", kMaxExperimentArms, " arms, got ", arms);
  return arms;
}

}  // namespace

Experiment::Experiment(Index arms, const CovariateLevels& levels, Bracket bounds, double delta,
                       const Vector& shares)
    : levels_(levels),
      scale_(bounds),
      shares_(shares),
      state_{std::vector<Comparison>(checked_arms(arms) - 1), Matrix::Zero(2, arms),
             Vector::Zero(arms), LinearGuess(levels), ExperimentWatch(arms, levels, scale_)} {
  check_delta(delta);
  if (shares.size() &&
      (shares.size() != arms || !(shares.array() > 0 && shares.array() <= 1).all()))
    fail("split must give every arm a positive share");
  threshold_ = ville_threshold(delta) + ville_threshold(1 / double(treatments()));
  history_.assign(treatments(), assess(Comparison{}));
}

void Experiment::update(const ExperimentRows& rows, const std::vector<Index>& ends, bool labelled) {
  check(rows, ends);
  State state = state_;
  std::vector<Look> looks(history_.end() - treatments(), history_.end());
  Index begin = 0;
  for (const Index end : ends) {
    add_block(state, rows, begin, end, labelled);
    for (const Comparison& comparison : state.comparisons) {
      const Look last = looks[looks.size() - treatments()];
      looks.push_back(comparison.units == last.units ? last : assess(comparison));
      poll_interrupt(kWorkOfLook);
    }
    begin = end;
  }
  const bool departs = departs_from_plan(state.tallies.row(0), shares_);
  history_.insert(history_.end(), looks.begin() + treatments(), looks.end());
  state_ = std::move(state);
  departs_from_plan_ = departs;
}

void Experiment::check(const ExperimentRows& rows, const std::vector<Index>& ends) const {
  const Index n = rows.arms.size();
  if (rows.totals.size() != n || rows.units.size() != n || rows.covariates.rows() != n)
    fail("lengths differ among an experiment's columns");
  if (!std::is_sorted(ends.begin(), ends.end()) ||
      (ends.empty() ? n != 0 : ends.front() < 0 || ends.back() != n))
    fail("the blocks must divide the rows");
  check_rows("covariates", rows.covariates, Index(levels_.size()));
  for (Index i = 0; i < n; ++i) {
    bool valid = rows.arms[i] >= 0 && rows.arms[i] <= double(treatments()) && rows.units[i] >= 0 &&
                 rows.units[i] <= (rows.grouped ? kMaxMagnitude : 1) &&
                 rows.units[i] == std::floor(rows.units[i]) && std::isfinite(rows.totals[i]);
    for (std::size_t j = 0; j < levels_.size(); ++j) {
      const double cell = rows.covariates(i, Index(j));
      valid &= levels_[j] <= 0 || (cell >= 0 && cell < double(levels_[j]));
    }
    if (!valid) fail("row ", i, " has an arm, a level, a response or units that are out of range");
  }
}

void Experiment::add_block(State& state, const ExperimentRows& rows, Index begin, Index end,
                           bool labelled) const {
  std::vector<RowList> rows_of(treatments() + 1);
  for (Index i = begin; i < end; ++i) {
    if (rows.units[i] > 0) rows_of[Index(rows.arms[i])].push_back(i);
  }
  std::vector<ArmRows> parts;
  for (Index arm = 0; arm <= treatments(); ++arm) {
    if (rows_of[arm].empty()) continue;
    ArmRows& part = parts.emplace_back(ArmRows{arm, std::move(rows_of[arm]), {}});
    part.sample = sample(state, rows, part);
  }
  if (parts.empty()) return;

  const ArmSample absent;
  const bool has_control = parts[0].arm == 0;
  auto next = parts.begin() + has_control;
  for (Index arm = 1; arm <= treatments(); ++arm) {
    const bool present = next != parts.end() && next->arm == arm;
    if (!present && !has_control) continue;
    compare(state, arm, has_control ? parts[0].sample : absent, present ? next++->sample : absent,
            labelled);
  }
  state.watch.see_block(rows, parts);

  // Only now may the guesses see this block.
  for (const ArmRows& part : parts) {
    const double units = part.sample.sums.units;
    state.guesses[part.arm] += share_of_recent_mean(state.tallies(0, part.arm), units) *
                               (part.sample.plain.total() / units - state.guesses[part.arm]);
    state.tallies(0, part.arm) += units;
    for (const Index i : part.rows) state.tallies(1, part.arm) += rows.totals[i];
  }
  if (!levels_.empty()) state.prediction.learn(rows, begin, end, scale_);
}

ArmSample Experiment::sample(const State& state, const ExperimentRows& rows,
                             const ArmRows& part) const {
  ArmSample sample;
  ArmSample::Sums& sums = sample.sums;
  const auto total = [&](Index i) { return scale_.to_unit(rows.totals[i], rows.units[i]); };
  double sum = 0;
  for (const Index i : part.rows) sums.units += rows.units[i], sum += total(i);
  sums.rows = double(part.rows.size());

  const double earlier = state.tallies(0, part.arm);
  const bool hindsight = sums.units > 1 && too_few_to_guess(earlier, sums.units);
  const double recent = earlier > 0 ? state.guesses[part.arm] : 0.5;
  const double guess = std::clamp(hindsight ? sum / sums.units : recent, 0.0, 1.0);
  for (const Index i : part.rows) sample.plain.add_bounded(1, guess, total(i), rows.units[i]);
  if (hindsight) sums.hindsight = Ledger::price_of_hindsight(sums.units, sample.plain.squares());
  poll_interrupt(20 * Index(part.rows.size() * (levels_.size() + 1)));

  sums.prediction = (rows.grouped ? -1 : 1) * state.prediction.fitted_units();
  if (sums.prediction == 0) return sample;
  for (const Index i : part.rows) {
    const double predicted = state.prediction(rows, i);
    sample.adjusted.add_bounded(1, predicted, total(i), rows.units[i]);
    sample.adjusted.add_to_total(-rows.units[i] * predicted);
  }
  return sample;
}

void Experiment::compare(State& state, Index arm, ArmSample control, ArmSample treated,
                         bool labelled) const {
  Comparison& pair = state.comparisons[arm - 1];
  ArmSample& same = pair.control_waits ? control : treated;
  const double waiting = pair.waiting.sums.units,
               other = (pair.control_waits ? treated : control).sums.units;
  const bool apart = waiting > 0 && other > 0 && (labelled || same.sums.units > 0) &&
                     is_another_period(waiting, same.sums.units, other);
  if (apart) {
    pair.left_out += waiting;
  } else if (waiting > 0) {
    if (same.sums.units > 0) pair.waiting += same;
    same = pair.waiting;
  }
  if (control.sums.units == 0 || treated.sums.units == 0) {
    pair.control_waits = treated.sums.units == 0;
    pair.waiting = pair.control_waits ? control : treated;
    return;
  }
  pair.waiting = {};

  const double units = control.sums.units + treated.sums.units;
  const auto terms = block_terms(control.sums.units, treated.sums.units);
  pair.units += units;
  pair.adjusted.weight = pair.plain.weight += terms[1].weight * treated.sums.units;
  // The arms' predictions cancel only if one function made them all.
  const bool predicted = control.sums.prediction == treated.sums.prediction &&
                         !too_few_to_guess(std::abs(control.sums.prediction), units);
  const auto bet = [&](const ArmSample& sample, const ArmTerms& own, Ledger TwoGroups::* side) {
    (pair.plain.*side).absorb(sample.plain, own, sample.sums.hindsight);
    if (predicted) {
      (pair.adjusted.*side).absorb(sample.adjusted, own);
    } else if (!levels_.empty()) {
      (pair.adjusted.*side).absorb(sample.plain, own, sample.sums.hindsight);
    }
  };
  bet(control, terms[0], &TwoGroups::control);
  bet(treated, terms[1], &TwoGroups::treated);
  state.watch.see_bet(arm, control, treated, waiting > 0 && !apart);
}

Experiment::Look Experiment::assess(const Comparison& comparison) const {
  const auto p_value = [&](const Effect& effect) {
    return std::min(1.0, double(treatments()) * std::exp(-effect.log_wealth));
  };
  const Effect gap =
      (levels_.empty() ? comparison.plain : comparison.adjusted).difference(threshold_);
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

Experiment::Unused Experiment::unused(Index arm) const {
  const Comparison& pair = state_.comparisons.at(arm - 1);
  return {pair.waiting.sums.units, pair.left_out};
}

ExperimentSigns Experiment::signs(Index arm) const {
  const TwoGroups& bet = state_.comparisons.at(arm - 1).plain;
  const double variance = bet.treated.squares() + bet.control.squares();
  const double score = (bet.treated.total() - bet.control.total()) / std::sqrt(variance);
  ExperimentSigns signs = state_.watch.signs(arm, variance, score);
  Matrix tallies = state_.tallies;
  tallies.row(1) = (tallies.row(1) - scale_.low() * tallies.row(0)) / scale_.range();
  if (loss_could_explain(tallies, shares_, arm, score)) signs.split_mismatch = Sign::kFaint;
  if (departs_from_plan_) signs.split_mismatch = Sign::kClear;
  return signs;
}

void Experiment::archive(Archive& archive) {
  for (Index i = 0; i < treatments(); ++i) {
    const std::string name = "arm" + std::to_string(i + 1);
    Comparison& comparison = state_.comparisons[i];
    archive.field(name + ".units", comparison.units);
    comparison.plain.archive(archive, name);
    if (!levels_.empty()) comparison.adjusted.archive(archive, name + ".adjusted");
    archive_sums(archive, name + ".left_out", comparison.left_out);
    ArmSample& waiting = comparison.waiting;
    if (archive.reading() ? !archive.has(name + ".waiting") : waiting.sums.units == 0) continue;
    archive_sums(archive, name + ".waiting", waiting.sums);
    archive.field(name + ".waiting.is_control", comparison.control_waits);
    waiting.plain.archive(archive, name + ".waiting.plain");
    waiting.adjusted.archive(archive, name + ".waiting.adjusted");
    if (!(waiting.sums.units >= 1 && std::isfinite(waiting.sums.units) &&
          waiting.sums.hindsight >= 0))
      Archive::damaged(name + ".waiting");
  }
  archive.field("tallies", state_.tallies);
  archive.field("guesses", state_.guesses);
  state_.watch.archive(archive);
  if (!levels_.empty()) state_.prediction.archive(archive);

  // An archive holds no NaN, so a value that no answer can take stands for it.
  constexpr double kNoAnswer = -kInfinity;
  std::vector<double> flat(history_.size() * kLookFields);
  std::memcpy(flat.data(), history_.data(), flat.size() * sizeof(double));
  std::replace_if(flat.begin(), flat.end(), [](double x) { return std::isnan(x); }, kNoAnswer);
  archive.field("history", flat);
  if (!archive.reading()) return;
  if (flat.empty() || flat.size() % (kLookFields * treatments()) != 0) Archive::damaged("history");
  if (!state_.guesses.allFinite() || !state_.tallies.allFinite()) Archive::damaged("tallies");
  departs_from_plan_ = departs_from_plan(state_.tallies.row(0), shares_);
  std::replace(flat.begin(), flat.end(), kNoAnswer, double(NAN));
  history_.resize(flat.size() / kLookFields);
  std::memcpy(history_.data(), flat.data(), flat.size() * sizeof(double));
}

}  // namespace anyglm
