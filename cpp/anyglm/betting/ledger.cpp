#include "anyglm/betting/ledger.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace anyglm {
namespace {

// The roundings of one term, in units of epsilon. The most are in psi(x) / x^2: up to 2 / |x| = 200
// from the cancellation at kSeriesLimit, and 20 times those of x itself at x = -kLargestStake.
constexpr double kRoundingsPerTerm = 512;
constexpr double kSeriesLimit = 0.01;

// psi(x) / x^2 for x > -1. The series is cut where the rest is below epsilon.
double cost_quotient(double x) {
  if (std::abs(x) >= kSeriesLimit) return (x - std::log1p(x)) / square(x);
  double sum = 0;
  for (int power = 8; power >= 0; --power) sum = 1.0 / (power + 2) - x * sum;
  return sum;
}

const std::array<PerStake, Ledger::kGrid>& grid_quotients() {
  static const auto table = [] {
    std::array<PerStake, Ledger::kGrid> quotients;
    for (int j = 0; j < Ledger::kGrid; ++j) {
      const double deviation = double(j - Ledger::kHalfGrid) / Ledger::kHalfGrid;
      for (int k = 0; k < kStakes; ++k) quotients[j][k] = cost_quotient(stakes()[k] * deviation);
    }
    return quotients;
  }();
  return table;
}

}  // namespace

PerStake CostCurve::at(double scale) const {
  PerStake costs{};
  const double size = std::abs(scale);
  if (size == 0) return costs;
  // The stakes are geometric, so every scaled one lies equally far between two others.
  const int shift = int(std::min<double>(kStakeSizes, -2 * std::log2(size)));
  const double above = std::exp2(-0.5 * shift), below = above * std::sqrt(0.5);
  const double share = std::clamp((size - below) / (above - below), 0.0, 1.0);
  const double near_zero = std::max(quotients_[kStakeSizes - 1], quotients_[kStakes - 1]);
  for (int k = 0; k < kStakes; ++k) {
    const int position = k % kStakeSizes + shift;
    const double* side = quotients_.data() + ((k < kStakeSizes) == (scale > 0) ? 0 : kStakeSizes);
    double quotient = near_zero;
    if (size == 1) {
      quotient = side[position];
    } else if (position + 1 < kStakeSizes) {
      quotient = share * side[position] + (1 - share) * side[position + 1];
    }
    costs[k] = square(size * stakes()[k]) * quotient;
  }
  return costs;
}

void Ledger::add_bounded(double weight, double guess, double r, double units) {
  add_to_total(weight * r);
  if (units == 1) return charge(weight * (r - guess), 1);
  // psi is convex, so of all responses with this sum, zeros and ones cost the most.
  charge(weight * (1 - guess), r);
  charge(-weight * guess, units - r);
}

void Ledger::add_unbounded(double guess, double r) {
  add_to_total(r);
  std::fill(off_grid_.begin() + kStakeSizes, off_grid_.end(), kInfinity);
  const double deviation = r - guess;
  if (deviation <= 1) return charge(deviation, 1);
  for (int k = 0; k < kStakeSizes; ++k)
    off_grid_[k] += square(deviation) * cost_quotient(stakes()[k] * deviation);
}

void Ledger::add_count(double weight, double r) {
  add_to_total(weight * r);
  charge(weight, r);
}

void Ledger::add_normal(double weight, double r, double variance) {
  add_to_total(weight * r);
  squares_[kHalfGrid] += square(weight) * variance;
}

double Ledger::price_of_hindsight(double units, double squares) {
  return 0.25 + squares / units * (3 + std::log(units));
}

void Ledger::absorb(const Ledger& sample, const ArmTerms& terms, double hindsight) {
  total_ += terms.weight * sample.total_;
  size_ += terms.weight * sample.size_;
  entries_ += sample.entries_ + 1;
  for (int j = 0; j < kGrid; ++j) {
    if (sample.squares_[j] == 0) continue;
    spread(terms.stake * double(j - kHalfGrid) / kHalfGrid,
           terms.share * square(terms.stake) * sample.squares_[j]);
    ++entries_;
  }
  if (hindsight == 0) return;
  for (int k = 0; k < kStakes; ++k) {
    const double curvature = square(terms.stake / (1 - std::abs(stakes()[k] * terms.stake)));
    off_grid_[k] += terms.share * hindsight / 2 * curvature;
  }
}

double Ledger::squares() const { return std::accumulate(squares_.begin(), squares_.end(), 0.0); }

void Ledger::add_to_total(double amount) {
  total_ += amount;
  size_ += std::abs(amount);
  ++entries_;
}

void Ledger::spread(double deviation, double mass) {
  const double position = (deviation + 1) * kHalfGrid;
  const int left = std::clamp(int(position), 0, kGrid - 2);
  const double share = std::clamp(position - left, 0.0, 1.0);
  squares_[left] += mass * (1 - share);
  squares_[left + 1] += mass * share;
}

// A relative error: each entry makes at most four additions to any one sum.
double Ledger::rounding() const { return (2 * entries_ + kGrid + kRoundingsPerTerm) * kEpsilon; }

CostCurve Ledger::cost() const {
  PerStake quotients = off_grid_;
  for (int j = 0; j < kGrid; ++j) {
    if (squares_[j] == 0) continue;
    const PerStake& unit = grid_quotients()[j];
    for (int k = 0; k < kStakes; ++k) quotients[k] += squares_[j] * unit[k];
  }
  for (double& quotient : quotients) quotient *= 1 + rounding();
  return CostCurve(quotients);
}

void Ledger::archive(Archive& archive, const std::string& name) {
  archive.field(name + ".total", total_);
  archive.field(name + ".size", size_);
  archive.field(name + ".entries", entries_);
  archive.field(name + ".squares", squares_.data(), kGrid);
  archive.field(name + ".off_grid", off_grid_.data(), kStakes);
  const double least =
      std::min({size_, entries_, *std::min_element(squares_.begin(), squares_.end()),
                *std::min_element(off_grid_.begin(), off_grid_.end())});
  if (least < 0 || !std::isfinite(total_)) Archive::damaged(name);
}

}  // namespace anyglm
