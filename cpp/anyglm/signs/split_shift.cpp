#include "anyglm/signs/split_shift.hpp"

#include <algorithm>

#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

constexpr double kLeastUnitsOfTotal = 100;  // smaller rows are more likely users than totals

struct Period {
  double units[2] = {}, scores[2] = {}, information[2] = {};

  void add(const ScoredRows& rows, Index i, int group) {
    units[group] += rows.units[i];
    scores[group] += rows.scores[i], information[group] += rows.information[i];
  }
  double size() const { return units[0] + units[1]; }
  double weight() const {
    return information[0] * information[1] / (information[0] + information[1]);
  }
  double difference() const { return scores[1] / information[1] - scores[0] / information[0]; }
};

Period pool(const ScoredRows& rows, const RowList& first, const RowList& second) {
  Period all;
  for (const Index i : first) all.add(rows, i, 0);
  for (const Index i : second) all.add(rows, i, 1);
  return all;
}

// Rows that are sorted or grouped by their response are in no order of time.
bool follow_response(const ScoredRows& rows, const RowList& order) {
  bool rising = true, falling = true, whole = true, single = true;
  double last = NAN;
  for (const Index i : order) {
    const double mean = rows.totals[i] / rows.units[i];
    rising &= !(mean < last), falling &= !(mean > last);
    whole &= mean == std::floor(mean), single &= rows.units[i] == 1;
    last = mean;
  }
  return single ? rising || falling : whole;
}

// A period ends only where the first group returns after the other. So rows that are sorted by
// group make one period, and rows that are sorted by day and group make periods of whole days.
std::vector<Period> cut_periods(const ScoredRows& rows, const RowList& first, const RowList& second,
                                const RowList& order, double least_size) {
  std::vector<Period> periods(1);
  const auto start_period = [&] {
    if (periods.back().size() >= least_size) periods.emplace_back();
  };
  if (are_paired(rows.units, first, second)) {
    for (std::size_t k = 0; k < first.size(); ++k) {
      start_period();
      periods.back().add(rows, first[k], 0), periods.back().add(rows, second[k], 1);
    }
    return periods;
  }
  const int leader = second[0] < first[0];
  int last = leader;
  auto next_of_second = second.begin();
  for (const Index i : order) {
    const int group = next_of_second != second.end() && *next_of_second == i;
    next_of_second += group;
    if (group == leader && last != leader) start_period();
    periods.back().add(rows, i, last = group);
  }
  return periods;
}

}  // namespace

bool are_paired(const VectorView& units, const RowList& first, const RowList& second) {
  if (first.size() != second.size()) return false;
  double sum = 0;
  for (std::size_t k = 0; k < first.size(); ++k) sum += units[first[k]] + units[second[k]];
  return sum >= 2 * kLeastUnitsOfTotal * double(first.size());
}

SplitShift split_shift(const ScoredRows& rows, const RowList& first, const RowList& second) {
  constexpr double kMostPeriods = 32, kLeastUnitsOfPeriod = 10;  // of the smaller group
  poll_interrupt(10 * Index(first.size() + second.size()));
  const Period all = pool(rows, first, second);
  const double wanted =
      std::min(kMostPeriods, std::min(all.units[0], all.units[1]) / kLeastUnitsOfPeriod);
  if (wanted < 2 || first.size() + second.size() < 3) return {};
  RowList order(first.size() + second.size());
  std::merge(first.begin(), first.end(), second.begin(), second.end(), order.begin());
  if (follow_response(rows, order)) return {};

  const std::vector<Period> periods = cut_periods(rows, first, second, order, all.size() / wanted);
  const double share = all.units[1] / all.size(), freedom = double(periods.size()) - 1;
  double squares = 0, weight = 0, total = 0;
  for (const Period& period : periods) {
    squares += square(period.units[1] - share * period.size()) / period.size();
    if (!(period.weight() > 0)) continue;
    weight += period.weight(), total += period.weight() * period.difference();
  }
  // Random assignment moves a user's units together.
  double together = 0;
  for (const Index i : order) together += square(rows.units[i]) / all.size();
  if (all.size() >= kLeastUnitsOfTotal * double(order.size())) together = 1;
  const double ratio = squares / (share * (1 - share) * together * freedom);
  if (freedom < 1 || !(weight > 0) ||
      !(chi_square_score(ratio, std::sqrt(2 / freedom)) > kBeyondChance))
    return {};
  const double h = all.weight();
  return {h * (all.difference() - total / weight), h * std::max(0.0, h / weight - 1)};
}

bool has_split_shift(const ScoredRows& rows, const std::vector<RowList>& groups, double variance) {
  for (std::size_t group = 1; group < groups.size(); ++group) {
    const SplitShift shift = split_shift(rows, groups[0], groups[group]);
    if (shift.bias == 0) continue;
    // Half a standard error of the comparison, and four of the bias. A model's design may adapt,
    // so changing shares alone are no sign.
    const double h = pool(rows, groups[0], groups[group]).weight();
    if (square(shift.bias) > variance * std::max(h / 4, 16 * shift.variance)) return true;
  }
  return false;
}

}  // namespace anyglm
