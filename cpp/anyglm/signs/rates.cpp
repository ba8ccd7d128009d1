#include "anyglm/signs/rates.hpp"

#include <algorithm>

namespace anyglm {

void RateWatch::add(double response, double units) {
  if (units == 1 || units == 0) return;
  ++rows_;
  nonzero_ += response != 0;
  largest_ = std::max(largest_, response);
  below_one_ += response > 0 && response < 1 && units > 2;
  not_whole_ += response != std::floor(response);
  not_half_ += 2 * response != std::floor(2 * response);  // a tie counts as half a win
  const double dx = std::log(units) - x_, dy = response - y_, kept = 1 - 1 / rows_;
  x_ += dx / rows_, y_ += dy / rows_;
  xx_ += kept * dx * dx, xy_ += kept * dx * dy, yy_ += kept * dy * dy;
}

Sign RateWatch::sign(ResponseKind kind) const {
  constexpr double kEnoughRows = 6;
  const double largest_rate = kind.most == 1 ? 100 : kind.most;
  if (!(y_ > 0) || largest_ > largest_rate) return Sign::kNone;
  const double spread = std::sqrt(xx_ / rows_), elasticity = xy_ / xx_ / y_;
  const double noise = rows_ > 2 ? std::max(0.0, yy_ - xy_ * xy_ / xx_) / (rows_ - 2) : 0;
  const double error = std::sqrt(noise / xx_) / y_;  // of the elasticity
  if (spread > 0.2 && elasticity > std::max(0.5, 4 * error)) return Sign::kNone;
  if (kind.counts && 2 * below_one_ >= nonzero_) return Sign::kClear;

  // Totals have no elasticity either if an effect happens to undo an uneven split. So the less
  // the values themselves look like rates, the more is asked.
  const bool fractional = 2 * (kind.counts ? not_half_ : not_whole_) >= nonzero_;
  if (fractional && (kind.counts || std::isfinite(kind.most))) {
    if (!(spread > 0.02 && std::abs(elasticity) < 0.35 && 1 - elasticity > 2 * error))
      return Sign::kNone;
    return kind.counts && spread > 0.2 && 1 - elasticity > 5 * error ? Sign::kClear : Sign::kFaint;
  }
  const bool flat =
      rows_ >= kEnoughRows && std::abs(elasticity) < 0.25 && 1 - elasticity > 4 * error;
  const bool unlike_counts = fractional || noise < 0.4 * y_;
  if (flat && spread > 0.5) return Sign::kClear;
  if (flat && spread > 0.05 && unlike_counts) return Sign::kFaint;
  // Too few rows to measure their noise, but the units differ twofold and the responses do not.
  const bool level = rows_ < kEnoughRows && spread > 0.35 && std::abs(elasticity) < 0.25;
  return level && kind.most == 1 ? Sign::kFaint : Sign::kNone;
}

}  // namespace anyglm
