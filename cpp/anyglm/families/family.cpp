#include "anyglm/families/family.hpp"

#include <cmath>

namespace anyglm {

Family::Family(const Traits& traits, std::optional<Mapping> mapping)
    : traits_(traits), mapping_(mapping), quadratic_(traits.term && traits.term->is_quadratic()) {
  check_positive("dispersion", traits.dispersion);
  const double r = traits.self_concordance.value_or(0);
  if (!(r >= 0 && r <= kMaxMagnitude)) {
    fail("self_concordance must be finite and not negative, got ", r);
  }
}

double Family::require_self_concordance(const char* user) const {
  if (!self_concordance()) {
    fail(user, " needs a self-concordant family: give CustomFamily its self_concordance");
  }
  return *self_concordance();
}

void Family::require_dispersion(const char* user) const {
  if (known_dispersion()) return;
  fail(user, " needs a known sigma: Gaussian(sigma=None) is for MixtureSet, OFUMix and AnytimeGLM");
}

double Family::log_partition(double z) const {
  double value;
  evaluate(&z, 1, &value, nullptr, nullptr);
  return value;
}

double Family::mean(double z) const {
  double value;
  evaluate(&z, 1, nullptr, &value, nullptr);
  return value;
}

double Family::slope(double z) const {
  double value;
  evaluate(&z, 1, nullptr, nullptr, &value);
  return value;
}

Family::RowLoss Family::row_loss(double z, double w, double r) const {
  const auto [sign, shift] = mapping();
  const TermRow row = term_row(w, r);
  double m, mean, slope;
  z = sign * z + shift;
  if (is_custom()) {
    evaluate(&z, 1, &m, &mean, &slope);
  } else {
    term()->evaluate(z, &m, &mean, &slope);
  }
  // A mapping rounds z and the row as well.
  const double rounded =
      is_canonical() ? 0 : (row.w * mean + row.r) * (std::abs(z) + std::abs(shift));
  return {row.w * m - row.r * z, sign * (row.w * mean - row.r), row.w * slope,
          std::abs(row.w * m) + std::abs(row.r * z) + rounded};
}

}  // namespace anyglm
