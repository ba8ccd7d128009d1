#include "anyglm/signs/repeats.hpp"

#include <algorithm>

namespace anyglm {
namespace {

using TotalRows = std::vector<RepeatWatch::Row>;

constexpr std::size_t kKeptRows = 64, kLeastRows = 3, kLeastShuffledRows = 8;
constexpr double kLeastSize = 50;  // smaller rows often rise, or add up, by chance

// Puts the rows in rising order. False if they are in no order that running totals could have.
bool arrange(TotalRows& rows) {
  if (rows.front().units > rows.back().units) std::reverse(rows.begin(), rows.end());
  if (rows.size() >= kLeastShuffledRows)
    std::sort(rows.begin(), rows.end(), [](auto a, auto b) { return a.units < b.units; });
  const auto falls = [](auto a, auto b) { return b.units <= a.units || b.total < a.total; };
  return std::adjacent_find(rows.begin(), rows.end(), falls) == rows.end();
}

// The variance of the sum of running totals, over what it would be for new rows.
double inflation(const TotalRows& rows) {
  double variance = 0, units = 0, earlier = 0, repeats = double(rows.size());
  for (const auto& row : rows) {
    variance += (row.units - earlier) * square(repeats--);
    units += earlier = row.units;
  }
  return variance / units;
}

// The likelihood ratios, on the first series less the second if there is one.
void weigh_readings(const std::vector<TotalRows>& series, double variance, RepeatEvidence& found) {
  const std::size_t rows = series[0].size();
  const std::size_t used = series.size() > 1 && series[1].size() == rows ? 2 : 1;
  RepeatWatch::Row earlier[2];
  double volume = 0, running_squares = 0, new_squares = 0;
  for (std::size_t k = 1; k < rows; ++k) {
    double step = 0, step_variance = 0, gap = 0, gap_variance = 0;
    for (std::size_t g = 0; g < used; ++g) {
      const auto last = series[g][k - 1], next = series[g][k];
      earlier[g].units += last.units, earlier[g].total += last.total;
      const double sign = g ? -1 : 1, rate = next.total / next.units;
      step += sign * (rate - last.total / last.units);
      gap += sign * (rate - earlier[g].total / earlier[g].units);
      step_variance += (next.units - last.units) / next.units / last.units;
      gap_variance += 1 / next.units + 1 / earlier[g].units;
    }
    volume += std::log(gap_variance / step_variance) / 2;
    running_squares += square(step) / step_variance, new_squares += square(gap) / gap_variance;
  }
  const double tiny = 1e-12 * (new_squares + running_squares) + 1e-300;
  found.scale_free_log_ratio =
      volume + double(rows - 1) / 2 * std::log((new_squares + tiny) / (running_squares + tiny));
  found.log_ratio = variance > 0 ? volume + (new_squares - running_squares) / (2 * variance)
                                 : found.scale_free_log_ratio;
}

}  // namespace

void RepeatEvidence::operator+=(const RepeatEvidence& other) {
  series += other.series, summed = std::max(summed, other.summed);
  rising *= other.rising, from_zero *= other.from_zero;
  log_ratio += other.log_ratio, scale_free_log_ratio += other.scale_free_log_ratio;
}

Sign RepeatEvidence::sign() const {
  if (summed != 0) return Sign::kClear;
  if (series == 0 || rising == 0) return Sign::kNone;
  // Overdispersed running totals fail the first ratio, but not the second.
  if (log_ratio > 7 || (from_zero != 0 && scale_free_log_ratio > 7)) return Sign::kClear;
  const bool suspect =
      from_zero != 0 ? log_ratio > -2.5 || scale_free_log_ratio > 1 : log_ratio > 1.5;
  return suspect ? Sign::kFaint : Sign::kNone;
}

void RepeatWatch::add(Index group, double total, double units) {
  Sums& sums = groups_[group].sums;
  ++sums.rows, sums.all.units += units, sums.all.total += total;
  if (units > sums.largest.units) sums.largest = {units, total};
  // A day without traffic repeats the row before.
  TotalRows& rows = groups_[group].first_rows;
  const bool same = !rows.empty() && rows.back().units == units && rows.back().total == total;
  if (!same && rows.size() < kKeptRows) rows.push_back({units, total});
}

RepeatEvidence RepeatWatch::evidence(ResponseKind kind) const {
  RepeatEvidence found;
  std::vector<TotalRows> series;
  Row all;
  bool summed = true, whole = kind.counts, large = false;
  for (const auto& [sums, first_rows] : groups_) {
    if (sums.rows == 0) continue;
    all.units += sums.all.units, all.total += sums.all.total;
    large |= std::max(sums.largest.units, sums.largest.total) >= kLeastSize;
    const auto is_half = [](double part, double sum) {
      return std::abs(2 * part - sum) <= 1e-9 * std::abs(sum);
    };
    summed &= sums.rows >= double(kLeastRows) && is_half(sums.largest.units, sums.all.units) &&
              is_half(sums.largest.total, sums.all.total);
    if (first_rows.size() < kLeastRows) continue;
    TotalRows& rows = series.emplace_back(first_rows);
    found.rising *= arrange(rows) && inflation(rows) >= 2;
    found.from_zero *=
        rows.back().units >= std::max(2.0, 0.5 * double(rows.size())) * rows[0].units;
    for (const Row& row : rows) whole &= row.total == std::floor(row.total);
  }
  if (!large || all.total == 0) return {};
  found.summed = summed;
  found.series = !series.empty();
  if (found.series == 0 || found.rising == 0) return found;
  const double mean = all.total / all.units;
  weigh_readings(series, whole ? mean * (1 - mean / kind.most) : 0, found);
  return found;
}

void RepeatWatch::archive(Archive& archive) {
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    const std::string name = "series" + std::to_string(group);
    if (archive.reading() && !archive.has(name)) continue;
    archive_sums(archive, name, groups_[group].sums);
    TotalRows& rows = groups_[group].first_rows;
    std::vector<double> flat;
    for (const Row& row : rows) flat.insert(flat.end(), {row.units, row.total});
    archive.field(name + ".rows", flat);
    if (!archive.reading()) continue;
    rows.clear();
    for (std::size_t i = 0; i + 1 < flat.size(); i += 2) rows.push_back({flat[i], flat[i + 1]});
  }
}

}  // namespace anyglm
