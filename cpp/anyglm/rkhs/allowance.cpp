#include "anyglm/rkhs/allowance.hpp"

#include <cmath>

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"

namespace anyglm {
namespace {

// Later rows that match none of these are groups of their own, so memory stays flat.
constexpr std::size_t kMostGroups = 2048;

// Bounds the derivative of a least loss in the logarithm of w or r, relative to `Sums::size`: it is
// a logarithm of a ratio of two doubles.
constexpr double kLargestLogarithm = 1500;

// Beyond these the second bound is not used, and the first is beyond the solvers.
constexpr double kMostRho = 0.9, kMostSlopes = 1e200;

}  // namespace

Wide Allowance::least_loss(TermRow row) const {
  if (row.w == 0) return 0;
  if (!family_.is_quadratic()) return family_.term()->saturated_loss(row.w, row.r);
  return -Wide(row.r) * row.r / (2 * row.w * family_.dispersion());
}

// l' rises with z, so it is steepest at an end.
double Allowance::steepest(double reach, double w, double r) const {
  const double most = std::max(std::abs(family_.row_loss(reach, w, r).first),
                               std::abs(family_.row_loss(-reach, w, r).first));
  const double rounding = margin::kAnyDot * (most + std::abs(family_.term_row(w, r).r));
  return (most + rounding) / family_.dispersion();
}

Allowance::Change Allowance::prepare(const Batch& batch) const {
  Change change = {sums_, {}};
  Sums& sums = change.sums;
  std::size_t groups = groups_.size();
  const bool gaussian = family_.is_quadratic();
  std::vector<double> key;
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == 0) continue;
    const VectorView x = batch.x(i);
    const TermRow row = family_.term_row(batch.w(i), batch.r(i));
    if (const double error = bound_ * x[dim_ - 1]; error > 0) {
      const double reach = bound_ * x.head(dim_ - 1).norm() * (1 + margin::kAnyDot);
      sums.slopes += error * steepest(reach, batch.w(i), batch.r(i));
      sums.slopes = sums.slopes < kMostSlopes ? sums.slopes : kInfinity;
      sums.spread += square(error) * (gaussian ? row.w / family_.dispersion() : row.r);
      if (!gaussian) sums.rho = std::max(sums.rho, error);
    }
    if (sums.slopes == kInfinity && sums.rho >= kMostRho) {
      fail<std::overflow_error>("the loss overflows at row ", i,
                                ": lower the bound, or give points that lie closer to the inputs");
    }

    // Equal features are not enough: the true function may differ between their inputs.
    const VectorView origin = batch.origin(i);
    if (origin.size() == 0) fail("the rows of a kernel set must come with their inputs");
    key.assign(x.begin(), x.end());
    key.insert(key.end(), origin.begin(), origin.end());
    auto group = change.groups.find(key);
    if (group == change.groups.end()) {
      if (const auto old = groups_.find(key); old != groups_.end()) {
        group = change.groups.insert(*old).first;
      } else if (groups < kMostGroups) {
        group = change.groups.emplace(key, TermRow{0, 0}).first;
        ++groups;
      }
    }
    TermRow alone = {0, 0};
    TermRow& total = group == change.groups.end() ? alone : group->second;
    sums.saturated -= least_loss(total);
    total = {total.w + row.w, total.r + row.r};
    sums.saturated += least_loss(total);
    sums.size += double(abs(least_loss(row))) + (gaussian ? 0 : row.r);
    ++sums.rows;
    poll_interrupt(4 * dim_ + 500);
  }
  return change;
}

void Allowance::apply(Change& change) noexcept {
  sums_ = change.sums;
  groups_.merge(change.groups);  // it leaves behind the groups that were there already
  for (const auto& [key, total] : change.groups) groups_.find(key)->second = total;
}

// D <= depth + rho D + sqrt(2 D spread) is a quadratic inequality in sqrt(D).
double Allowance::above(Wide level) const {
  const double rounding = kEpsilon * double(sums_.rows + 32);
  double allowance = sums_.slopes;
  if (allowance > 0 && sums_.rho < kMostRho) {
    const double depth = std::max(0.0, double(level - sums_.saturated)) +
                         rounding * (kLargestLogarithm * sums_.size + double(abs(level)));
    const double half = std::sqrt(sums_.spread / 2), kept = 1 - sums_.rho;
    const double root = (half + std::sqrt(square(half) + kept * depth)) / kept;
    allowance = std::min(allowance, (sums_.rho * root + 2 * half) * root);
  }
  return allowance * (1 + rounding + margin::kClosedForm);
}

void Allowance::archive(Archive& archive) {
  archive.field("allowance.rows", sums_.rows);
  for (const auto& [name, sum] :
       {std::pair("allowance.slopes", &sums_.slopes), std::pair("allowance.spread", &sums_.spread),
        std::pair("allowance.rho", &sums_.rho), std::pair("allowance.size", &sums_.size)}) {
    archive.field(name, *sum);
    if (*sum < 0) Archive::damaged(name);
  }
  archive.field("allowance.saturated", sums_.saturated);

  std::vector<double> flat;
  for (const auto& [key, total] : groups_) {
    flat.insert(flat.end(), {double(key.size()), total.w, total.r});
    flat.insert(flat.end(), key.begin(), key.end());
  }
  archive.field("allowance.groups", flat);
  if (!archive.reading()) return;
  if (!std::isfinite(above(0))) Archive::damaged("allowance.slopes");
  groups_.clear();
  for (auto group = flat.begin(); group != flat.end();) {
    if (!(group[0] > double(dim_) && group[0] + 3 <= double(flat.end() - group))) {
      Archive::damaged("allowance.groups");
    }
    const auto key = group + 3, end = key + Index(group[0]);
    groups_[{key, end}] = {group[1], group[2]};
    group = end;
  }
}

}  // namespace anyglm
