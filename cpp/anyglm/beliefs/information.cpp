#include "anyglm/beliefs/information.hpp"

#include "anyglm/common/interrupt.hpp"

namespace anyglm {

// The residuals' mean square, with one more that starts as large as a mean can be and fades: a few
// rows that happen to agree must not end all exploration.
double relative_dispersion(ConfidenceSet& set) {
  if (set.family().known_dispersion()) return 1;
  const Likelihood& rows = set.likelihood();
  const double largest = square(set.space().radius() * rows.largest_norm());
  if (!(largest > 0)) return 1;
  const double spare = double(std::max<Index>(0, rows.rows_seen() - set.dim()));
  return (2 * set.fit().point.loss + largest / square(spare + 1)) / (spare + 1);
}

void Information::count(PendingRows* pending) {
  if (pending || pending_) rows_ = -1;
  pending_ = pending;
  if (pending) pending->refresh();
}

const Vector& Information::solve(const VectorView& x) {
  if (rows_ != set_.rows_seen()) {
    rows_ = -1;
    dispersion_ = relative_dispersion(set_);
    precision_ = set_.fit().point.hessian / dispersion_;
    if (pending_) precision_ += pending_->hessian() / dispersion_;
    // The factor keeps A positive definite where the ridge is below the rounding of H.
    precision_.diagonal() *= 1 + 1e-12;
    precision_.diagonal().array() += double(set_.dim()) / square(set_.space().radius());
    system_.reset(precision_);
    system_.shift(0);
    rows_ = set_.rows_seen();
  }
  poll_interrupt(precision_.size());
  input_ = x;
  system_.solve(input_, image_);
  return image_;
}

// w is the most within a standard error of the estimate. At the estimate itself it can be nearly 0,
// as after a few failures in a row, and the arm would never be tried again.
double Information::yield(const VectorView& x) {
  const double spread = variance(x), centre = estimate(x);
  const Bracket range = set_.space().enclose(x);
  const double low = std::max(range.lower, centre - std::sqrt(spread));
  const double high = std::min(range.upper, centre + std::sqrt(spread));
  const double z[3] = {low, high, std::min(std::max(0.0, low), high)};
  double mean[3], slope[3], most = 1e-100;
  set_.family().evaluate(z, 3, nullptr, mean, slope);
  for (int k = 0; k < 3; ++k) {
    const double weight = slope[k] * (slope[k] / set_.family().variance(mean[k], slope[k]));
    if (weight > most) most = weight;
  }
  return 1 / (dispersion_ / most + spread);
}

}  // namespace anyglm
