#include "anyglm/baselines/assumptions.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/sets/extreme_means.hpp"

namespace anyglm {
namespace {

[[noreturn]] void refuse_radius(const char* user, double radius, double slope) {
  fail("radius ", radius, " is too large for ", user,
       ": its constants need the slope of the mean on [-radius, radius], which reaches ", slope);
}

}  // namespace

void require_bernoulli(const char* user, const Family& family) {
  if (is_bernoulli(family)) return;
  fail(user, " is for Bernoulli rewards only, but the family is ", family.name());
}

void require_sub_gaussian(const char* user, const Family& family) {
  if (is_bernoulli(family) || family.is_quadratic()) return;
  fail(user, " is for Bernoulli and Gaussian rewards only, but the family is ", family.name());
}

void require_whole_line(const char* user, const Family& family) {
  if (family.whole_line()) return;
  fail(user, " needs a family whose log_partition is finite on the whole line");
}

void require_ball(const char* user, const Space& space) {
  space.require_bound(user);
  if (space.is_ball()) return;
  fail(user, " needs a Ball as its space: the one that holds this space has radius ",
       space.radius());
}

void require_unit_norm(const char* user, const Batch& batch) {
  constexpr double kLongest = 1 + 1e-6;  // a unit vector may have been rounded to single precision
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == 0 || batch.x(i).squaredNorm() <= square(kLongest)) continue;
    fail("X has norm ", batch.x(i).norm(), " in row ", i, ": ", user,
         " needs ||x|| <= 1, so rescale the features");
  }
}

void require_unit_exposure(const char* user, const Batch& batch) {
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == 0 || batch.w(i) == 1) continue;
    fail("exposure is ", batch.w(i), " in row ", i, ": ", user,
         " takes one reward a row, so give the trials one by one");
  }
}

void require_whole_exposure(const char* user, const Batch& batch) {
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == std::floor(batch.w(i))) continue;
    fail("exposure is ", batch.w(i), " in row ", i, ": ", user, " needs a whole number of trials");
  }
}

void require_finite_loss(const Family& family, const Space& space, const Batch& batch) {
  if (family.is_custom() && space.is_bounded()) extreme_means(family, space, batch);
}

Bracket slope_range(const char* user, const Family& family, double radius) {
  if (!family.is_canonical()) {
    fail(user, " needs a family with its canonical link, which ", family.name(), " does not have");
  }
  require_whole_line(user, family);
  // The built-in slopes are monotone on each side of 0. Between the points of a grid, a
  // self-concordant slope changes by a known factor at most.
  const bool custom = family.is_custom();
  const Index half = custom ? 2048 : 1;
  Vector grid(2 * half + 1), slopes(grid.size());
  for (Index i = 0; i < grid.size(); ++i) grid[i] = radius * double(i - half) / double(half);
  family.evaluate(grid.data(), grid.size(), nullptr, nullptr, slopes.data());
  const double gap = custom ? radius / double(2 * half) : 0;
  const double factor = std::exp(family.self_concordance().value_or(0) * gap);
  const Bracket range = {slopes.minCoeff() / factor, slopes.maxCoeff() * factor};
  if (!(range.upper <= 1e100)) refuse_radius(user, radius, range.upper);
  return range;
}

Bracket invertible_slope_range(const char* user, const Family& family, double radius) {
  const Bracket range = slope_range(user, family, radius);
  if (!(range.lower >= 1e-100)) refuse_radius(user, radius, range.lower);
  return range;
}

double noise_scale(const Family& family) {
  return is_bernoulli(family) ? 0.5 : std::sqrt(family.dispersion());
}

}  // namespace anyglm
