#include "anyglm/sets/unknown_variance_set.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/linalg/shifted_system.hpp"
#include "anyglm/sets/anchor_prior.hpp"

namespace anyglm {
namespace {

constexpr double kDefaultPriorScale = 2;

// c is prior_scale^2 8^k with weight 2^-|k| / 3. These sum to less than 1.
constexpr int kLowestRung = -20, kHighestRung = 40;
double variance_of(int rung, double prior_scale) {
  return std::ldexp(square(prior_scale), 3 * rung);
}
double cost_of(int rung) { return std::log(3.0) + std::abs(rung) * std::log(2.0); }

// A prior on sigma0^2 / sigma^2. Stirling's remainder at a is below 1 / 12a, and positive at a + N.
struct PrecisionPrior {
  double shape, rate, weight;
};

// They suit a few rows, tens, thousands, and more. The weights sum to 1.
constexpr PrecisionPrior kPrecisionPriors[] = {
    {0.5, 1.0 / 256, 1.0 / 16}, {4, 2, 3.0 / 16}, {512, 512, 1.0 / 2}, {65536, 65536, 1.0 / 4}};

// Covers the few dozen roundings of the log evidence, relative to the sizes of its terms.
constexpr double kEvidenceRounding = 64 * kEpsilon;

// One prior's log evidence, with its weight, as a function of t = log rho. It is concave, and
// rises until `peak`; past that the least evidence is at an infinite sigma0, and stays level.
class Evidence {
 public:
  Evidence(const PrecisionPrior& prior, double half_rows, double cost)
      : power_(prior.shape + half_rows), rate_(prior.rate), peak_(std::log(power_ / rate_)) {
    const double a = prior.shape;
    const double terms[] = {std::log(prior.weight),         a * std::log(rate_ / a), a - rate_,
                            -std::log1p(half_rows / a) / 2, -1 / (12 * a),           -cost};
    for (double term : terms) start_ += term - kEvidenceRounding * std::abs(term);
  }

  // Rounded down.
  double at(double t) const {
    t = std::min(t, peak_);
    const double rise = power_ * t, fall = rate_ * std::expm1(t);
    return start_ + rise - fall - kEvidenceRounding * (std::abs(rise) + std::abs(fall));
  }

  // A t at which the evidence surely reaches `needed`, or infinity.
  double reaching(double needed) const {
    if (!(at(peak_) > needed)) return kInfinity;
    // Newton's steps rise to the root from below, so they aim a little past it.
    const double aim = needed + 1e-9 * (std::abs(needed) + std::abs(start_));
    double t = 0;
    for (int steps = 0; steps < 100 && t < peak_; ++steps) {
      const double found = at(t);
      if (found >= needed) return t;
      t += (aim - found) / (power_ - rate_ * std::exp(t));
    }
    return peak_;
  }

 private:
  double power_, rate_, peak_, start_ = 0;
};

// A fit this much better than the origin's is lost in rounding there, so the search moves to it.
constexpr double kCancellingFit = 1e-9;

// The rung with about the least N log P + cost. Any rung is valid, so this needs no certificate.
int choose_rung(const Likelihood& likelihood, const Expansion<kAnyDim>& origin,
                double prior_scale) {
  const Index dim = likelihood.dim();
  const double half_rows = double(likelihood.rows_seen()) / 2;
  DenseSystem<kAnyDim> system(dim);
  Expansion<kAnyDim> base(dim, Order::kGradient);
  base.loss = origin.loss, base.gradient = origin.gradient;
  Vector gradient, step;
  struct Parts {
    double least, misfit, spread;  // as c grows, P and the misfit fall, and the spread rises
  };
  const auto parts_of = [&](int rung) {
    const double variance = variance_of(rung, prior_scale);
    poll_interrupt(dim * origin.hessian.size());
    system.reset(origin.hessian);
    system.shift(1 / variance);
    gradient = base.gradient + base.theta / variance;
    system.solve(gradient, step);
    const double start = base.loss + base.theta.squaredNorm() / (2 * variance);
    const double least =
        std::max(start - gradient.dot(step) / 2, kEpsilon * start + 2 * base.loss_error);
    return Parts{least, half_rows * std::log(least),
                 (system.log_determinant() + double(dim) * std::log(variance)) / 2};
  };

  Parts widest = parts_of(kHighestRung);
  if (widest.least < kCancellingFit * origin.loss && step.allFinite()) {
    base.move_to(-step);
    likelihood.catch_up(base);
    widest = parts_of(kHighestRung);
  }

  int best = 0;
  double least = kInfinity;
  const auto offer = [&](int rung) {
    const Parts parts = parts_of(rung);
    const double total = parts.misfit + parts.spread + cost_of(rung);
    if (total < least) least = total, best = rung;
    return parts;
  };
  const Parts middle = offer(0);
  Parts last = middle;
  for (int rung = 1; rung <= kHighestRung; ++rung) {
    if (widest.misfit + last.spread + cost_of(rung) >= least) break;
    last = offer(rung);
  }
  last = middle;
  for (int rung = -1; rung >= kLowestRung; --rung) {
    if (last.misfit + cost_of(rung) >= least) break;
    last = offer(rung);
  }
  return best;
}

// Twice a bound on L over the space, from ||r - X theta|| <= ||r|| + ||X||_F ||theta||.
double level_of_whole_space(const Expansion<kAnyDim>& origin, double radius) {
  const double root = std::sqrt(origin.loss) + radius * std::sqrt(origin.hessian.trace() / 2);
  return root > 1e-100 ? 2 * square(root) : 1;
}

SetSettings estimating(SetSettings settings) {
  if (!settings.family->is_quadratic()) fail("an unknown variance needs the Gaussian family");
  settings.estimates_dispersion = true;
  return settings;
}

}  // namespace

UnknownVarianceSet::UnknownVarianceSet(SetSettings settings, std::optional<double> prior_scale)
    : SublevelSet(estimating(std::move(settings))),
      prior_scale_(prior_scale.value_or(kDefaultPriorScale)) {
  check_positive("prior_scale", prior_scale_);
}

UnknownVarianceSet::UnknownVarianceSet(SetSettings settings,
                                       std::shared_ptr<const AnchorPrior> prior, Likelihood rows)
    : UnknownVarianceSet(std::move(settings), std::nullopt) {
  anchor_prior_ = std::move(prior);
  likelihood_ = std::move(rows);
}

const UnknownVarianceSet::Totals& UnknownVarianceSet::totals() {
  if (totalled_rows_ == likelihood_.rows_seen()) return totals_;
  Expansion<kAnyDim> origin(dim());
  likelihood_.catch_up(origin);
  Totals found = {double(likelihood_.rows_seen()) / 2, kInfinity, 0,
                  level_of_whole_space(origin, space().radius())};
  // Responses that are all zero would prove that sigma is zero, which the model rules out.
  if (origin.loss > 0) {
    const int rung = anchor_prior_ ? 0 : choose_rung(likelihood_, origin, prior_scale_);
    const RidgeParts ridge =
        anchor_prior_ ? anchor_prior_->parts_for_unknown_variance(likelihood_, origin)
                      : gaussian_ridge_parts(likelihood_, variance_of(rung, prior_scale_),
                                             std::move(origin), 0);
    found.penalized = ridge.least;
    found.cost = ridge.half_log_det + ridge.log_det_error + (anchor_prior_ ? 0 : cost_of(rung));
    const double needed = -std::log(delta()) * (1 + kEvidenceRounding);
    for (const PrecisionPrior& prior : kPrecisionPriors) {
      const double t = Evidence(prior, found.half_rows, found.cost).reaching(needed);
      found.level = std::min(found.level, found.penalized * std::exp(t) * (1 + 4 * kEpsilon));
    }
  }
  totals_ = found;
  totalled_rows_ = likelihood_.rows_seen();
  return totals_;
}

double UnknownVarianceSet::p_value_at(double least_loss) {
  if (least_loss == kInfinity) return 0;  // the null misses the space
  const Totals& known = totals();
  const double rho = least_loss / known.penalized * (1 - 4 * kEpsilon);
  if (!(rho > 1)) return 1;
  double most = 0;
  for (const PrecisionPrior& prior : kPrecisionPriors) {
    most = std::max(most, Evidence(prior, known.half_rows, known.cost).at(std::log(rho)));
  }
  return std::exp(-most);
}

void UnknownVarianceSet::archive(Archive& archive) {
  SublevelSet::archive(archive);
  totalled_rows_ = -1;
}

}  // namespace anyglm
