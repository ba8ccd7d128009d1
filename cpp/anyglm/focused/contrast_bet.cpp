#include "anyglm/focused/contrast_bet.hpp"

#include "anyglm/focused/tuning.hpp"

namespace anyglm {

ContrastBet::Aim ContrastBet::aim_for(const Vector& contrast, const Guide& guide,
                                      const RowLog& rows, bool reframed, const Family& family,
                                      const ResponseLaw& law) const {
  const Index n = guide.rows, d = contrast.size();
  Aim aim = aim_;
  const double growth = guide.unsettled_rows > aim.recounted_rows ? tuning::kRecountGrowth
                                                                  : tuning::kSettledRecountGrowth;
  if (reframed || n <= tuning::kAlwaysRecountRows || !aim.gradient.allFinite() ||
      double(n) >= growth * double(aim.recounted_rows)) {
    aim.recounted_rows = n;
    aim.gradient.setZero(d);
    rows.for_each_tile(0, n, family, guide.theta, 2 * d, [&](const RowLog::Tile& tile) {
      const Vector terms = tile.of(weights_).cwiseProduct(tile.w).cwiseProduct(tile.slope);
      tile.add_sum(terms, aim.gradient);
    });
    aim.gradient /= family.dispersion() * law.weight_unit();
  }

  const Matrix& map = guide.whitener.map;
  aim.direction = map * contrast.stableNormalized();
  const bool identified = guide.ridge * aim.direction.squaredNorm() <= tuning::kIdentified;
  aim.direction.normalize();
  aim.imbalance = map * aim.gradient;
  aim.imbalance -= aim.imbalance.dot(aim.direction) * aim.direction;

  // Twice the typical size of xi.e among the rows that matter most.
  const Vector projection = map.transpose() * aim.direction;
  double second = 0, fourth = 0;
  rows.for_each_tile(std::max<Index>(0, n - tuning::kRowsForScale), n, family, guide.theta, 2 * d,
                     [&](const RowLog::Tile& tile) {
                       const Vector along = tile.times(projection);
                       const Vector terms =
                           along.cwiseAbs2().cwiseProduct(tile.w).cwiseProduct(tile.slope);
                       second += terms.sum();
                       fourth += terms.dot(along.cwiseAbs2());
                     });
  aim.inverse_scale = identified && fourth > 0 ? std::sqrt(second / fourth) / 2 : 0;
  return aim;
}

void ContrastBet::reserve(Index rows) {
  if (std::size_t(rows) > weights_.capacity())
    weights_.reserve(std::max(std::size_t(rows), 2 * weights_.capacity()));
}

double ContrastBet::weigh(const Row& row, double along) const {
  if (aim_.inverse_scale == 0) return 0;
  const double plain = along * aim_.inverse_scale, lean = row.whitened.dot(aim_.imbalance);
  // A row along the contrast has nothing across it but rounding, which must not set its weight.
  constexpr double kLeastAcross = 1e-10;
  const double across = row.squared_length - square(along);
  const double leverage = across > kLeastAcross * row.squared_length ? row.information * across : 0;
  double weight = plain - tuning::kRebalancing * lean / (1 + tuning::kRebalancing * leverage);
  // A heavy row, such as a day's total, may be the partner that cancels the imbalance by itself.
  const double cancelling = -lean / leverage;
  if (cancelling / plain > 0.5 && std::abs(cancelling) < std::abs(weight)) weight = cancelling;
  return std::isfinite(weight) ? std::clamp(weight, -tuning::kLargestWeight, tuning::kLargestWeight)
                               : 0;
}

void ContrastBet::take(const Row& row, const ResponseLaw& law) {
  const double along = row.whitened.dot(aim_.direction);
  const double weight = weigh(row, along), scaled = weight * law.weight_unit();
  weights_.push_back(scaled);
  if (weight == 0) return;
  largest_weight_ = std::max(largest_weight_, std::abs(scaled));
  law.bet(ledger_, scaled, row.guess, row.w, row.r);
  row.x.for_each_entry(
      0, [&](Index j, double x) { aim_.gradient[j] += weight * row.information * x; });
  aim_.imbalance += weight * row.information * (row.whitened - along * aim_.direction);
}

}  // namespace anyglm
