#include "anyglm/tracking/alarm.hpp"

namespace anyglm {
namespace {

// At most the least loss, in the form that forecasts use. It is taken over a ball much larger than
// the space, so that a parameter which lies outside the space is not taken for one that moves.
double least_loss_anywhere(ConfidenceSet& set) {
  const Likelihood& rows = set.likelihood();
  const double radius = std::min(kMaxMagnitude, 16 * set.space().radius());
  try {
    const double least = set.space().is_bounded()
                             ? fit_mle(rows, Space::ball(set.dim(), radius)).least_loss.lower
                             : set.fit().least_loss.lower;
    const double offset = set.family().is_quadratic() ? 0 : double(rows.offset());
    return least + offset - 2 * kEpsilon * (std::abs(least) + std::abs(offset));
  } catch (const std::overflow_error&) {
    return -kInfinity;
  }
}

}  // namespace

void Alarm::add(double forecast_loss, double least_loss) {
  forecast_loss_ += forecast_loss + kEpsilon * (std::abs(forecast_loss_) + std::abs(forecast_loss));
  if (std::isfinite(least_loss)) least_loss_ += least_loss;
  ++rows_;
}

// If the variance is unknown, the loss is half a sum of squares. The likelihood is then largest at
// the variance 2 loss / n.
double Alarm::evidence(const Family& family, double least_loss) const {
  if (!family.known_dispersion()) {
    if (!(least_loss > 0)) return -kInfinity;
    const double half = double(rows_) / 2, log_variance = std::log(least_loss / half);
    least_loss = half * (log_variance + 1) - 4 * kEpsilon * half * (std::abs(log_variance) + 1);
  }
  return least_loss - forecast_loss_;
}

double Alarm::certified_evidence(ConfidenceSet& set) const {
  return evidence(set.family(), least_loss_anywhere(set));
}

bool Alarm::fires(ConfidenceSet& set) {
  constexpr Index kFirstCorrection = 256, kRowsPerWait = 256;
  const double enough = -std::log(set.delta()) * (1 + 4 * kEpsilon);
  const bool may_fire = evidence(set.family(), least_loss_) > enough &&
                        rows_ > rows_at_solve_ + rows_at_solve_ / kRowsPerWait;
  if (!may_fire && rows_ < std::max(kFirstCorrection, 4 * rows_at_solve_)) return false;
  const double least = least_loss_anywhere(set);
  if (evidence(set.family(), least) > enough) return true;
  least_loss_ = least, rows_at_solve_ = rows_;
  return false;
}

void Alarm::archive(Archive& archive, const std::string& name) {
  archive.field(name + ".forecast_loss", forecast_loss_);
  archive.field(name + ".least_loss", least_loss_);
  archive.field(name + ".rows", rows_);
  archive.field(name + ".rows_at_solve", rows_at_solve_);
}

}  // namespace anyglm
