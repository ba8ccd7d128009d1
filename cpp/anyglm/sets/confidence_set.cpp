#include "anyglm/sets/confidence_set.hpp"

#include "anyglm/common/errors.hpp"

namespace anyglm {

ConfidenceSet::ConfidenceSet(SetSettings settings)
    : settings_(std::move(settings)), likelihood_(settings_.family, dim()) {
  if (!settings_.estimates_dispersion) family().require_dispersion("this set");
  if (settings_.needs_bound) space().require_bound("this set");
  check_delta(delta());
  if (!(tolerance() >= 1e-10 && tolerance() <= 1)) {
    fail("tolerance must lie between 1e-10 and 1, got ", tolerance());
  }
}

void ConfidenceSet::update(const Batch& batch) {
  check_batch(batch, family(), dim());
  absorb(batch);
}

const Fit& ConfidenceSet::fit() {
  const Likelihood& rows = likelihood();
  if (fitted_rows_ != rows.rows_seen()) {
    fit_ = solve_fit();
    fitted_rows_ = rows.rows_seen();
  }
  return *fit_;
}

Bracket ConfidenceSet::least_loss() {
  const Bracket least = fit().least_loss;
  const Wide offset = likelihood().offset();
  const double error = likelihood().offset_error();
  return {std::nextafter(double(least.lower + offset - error), -kInfinity),
          std::nextafter(double(least.upper + offset + error), kInfinity)};
}

Maximum ConfidenceSet::maximize_at(const VectorView& x, Level level) {
  return maximize_over_sublevel(likelihood(), space(), fit(), level, x, tolerance());
}

bool ConfidenceSet::contains_one(const VectorView& theta) {
  bool inside;
  contains(RowsView(theta.data(), 1, dim()), &inside);
  return inside;
}

}  // namespace anyglm
