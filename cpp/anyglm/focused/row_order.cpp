#include "anyglm/focused/row_order.hpp"

namespace anyglm {
namespace {

// A false alarm costs only the width of one look.
constexpr double kFalseTableAlarm = 1e-6;
constexpr double kLeastOrderScore = 3.3;

// Whether each row holds successes alone or failures alone, far beyond chance. The loss of such
// rows is minus the log of their chance, and they have 2^n patterns.
bool is_frequency_table(const RowLog& rows, double least_loss) {
  const Batch all = rows.between(0, rows.size());
  for (Index i = 0; i < all.size(); ++i) {
    if (all.r(i) != 0 && all.r(i) != all.w(i)) return false;
  }
  return least_loss > double(all.size()) * std::log(2.0) - std::log(kFalseTableAlarm);
}

// Whether neighbours' scores agree far beyond chance. Under the model they are uncorrelated.
bool looks_sorted(const RowLog& rows, const Family& family, const Vector& mle) {
  const double g = family.dispersion();
  double sum = 0, measured = 0, modelled = 0, last_score = 0, last_information = 0;
  rows.for_each_tile(0, rows.size(), family, mle, rows.dim(), [&](const RowLog::Tile& tile) {
    for (Index i = 0; i < tile.size(); ++i) {
      const double score = (tile.r[i] - tile.w[i] * tile.mean[i]) / g;
      const double information = tile.w[i] * tile.slope[i] / g;
      sum += score * last_score;
      measured += square(score * last_score);
      modelled += information * last_information;
      last_score = score, last_information = information;
    }
  });
  // Rare events give a skewed sum, so it must pass the modelled spread and the measured.
  return sum > kLeastOrderScore * std::sqrt(std::max(measured, modelled));
}

}  // namespace

bool rows_foretell_noise(const RowLog& rows, const Family& family, const Vector& mle,
                         double least_loss) {
  return is_frequency_table(rows, least_loss) || looks_sorted(rows, family, mle);
}

}  // namespace anyglm
