#include "anyglm/sets/normal_fit.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/random.hpp"
#include "anyglm/solve/descent.hpp"

namespace anyglm {
namespace {

// Guesses, which change only speed and width. A fit stops when it expects less than this gain,
constexpr double kNegligibleGain = 0.01;
// to which a fit from scratch, or any fit at large d, adds this for each dimension that the rows
// inform.
constexpr double kNegligibleGainPerDim = 0.005;
// A Laplace fit that promises more for each dimension may be far too wide.
constexpr double kSuspectGainPerDim = 0.1;
constexpr double kModeGapPerDim = 0.02;  // what its last, unchecked Newton step may leave
constexpr double kLongestUncheckedStep = 2;
constexpr Index kSampleStride = 7, kLeastSampleRowsPerDim = 30;
constexpr Index kSmallDim = 16, kGainProbes = 4;

void require_finite(const NormalFit& fit) {
  if (fit.bound == kInfinity)
    throw std::overflow_error("the mixture's threshold overflows: rescale the features");
}

// At the optimum the precision is the prior's plus sum 2 w dM/dq x x', and the gradient in a is
// zero.
Matrix precision_change(const NormalFit& fit, const Prior& prior) {
  Matrix change = fit.terms.hessian - fit.precision;
  prior.add_precision(fit.divergence.ridge, change);
  return change;
}

Vector mean_gradient(const NormalFit& fit, const Prior& prior) {
  return fit.terms.gradient + prior.pull(fit.divergence.ridge, fit.terms.theta);
}

}  // namespace

// Sets the root and the bound. Given a gradient, it first moves the mean by -rate Sigma times it.
void NormalFitter::evaluate(NormalFit& fit, const Vector* step_against, double rate) {
  const Index dim = likelihood_.dim();
  fit.bound = kInfinity;
  if (!fit.precision.allFinite()) return;
  DenseSystem<kAnyDim> system(dim);
  system.reset(fit.precision);
  system.shift(0);
  if (step_against) {
    Vector step;
    system.solve(*step_against, step);
    fit.terms.theta -= rate * step;
  }
  if (!fit.terms.theta.allFinite()) return;
  poll_interrupt(dim * fit.precision.size());
  system.inverse_root(fit.root);
  poll_interrupt(dim * fit.precision.size());
  likelihood_.smoothed_loss(fit.root, fit.terms);
  rows_visited_ += double(likelihood_.rows_stored());

  const Divergence& kl = fit.divergence = prior_.divergence(fit.terms.theta, fit.root);
  const double bound =
      fit.terms.loss_bracket().upper + kl.value + kEpsilon * double(dim * dim + 8) * kl.size;
  if (fit.terms.finite() && std::isfinite(bound)) fit.bound = bound;
}

// ||root gradient||^2 / 2 + ||root change root'||^2 / 4. At large d the second norm is estimated
// from a few fixed vectors of signs, at a cost of O(d^2).
double NormalFitter::expected_gain(const NormalFit& fit) const {
  const Index dim = likelihood_.dim();
  const Matrix change = precision_change(fit, prior_);
  double squares = 0;
  if (dim <= kSmallDim) {
    const Matrix half = fit.root * change;
    const Matrix relative = half * fit.root.transpose();
    squares = relative.squaredNorm();
  } else {
    Random random;
    Vector probe(dim), image(dim);
    for (Index k = 0; k < kGainProbes; ++k) {
      for (double& sign : probe) sign = random.bits() >> 63 ? 1 : -1;
      image.noalias() = fit.root.transpose() * probe;
      probe.noalias() = change * image;
      image.noalias() = fit.root * probe;
      squares += image.squaredNorm() / kGainProbes;
    }
  }
  return (fit.root * mean_gradient(fit, prior_)).squaredNorm() / 2 + squares / 4;
}

double NormalFitter::coarse_gain(const NormalFit& fit) const {
  const double informed = double(likelihood_.dim()) - fit.divergence.uninformed;
  return kNegligibleGain + kNegligibleGainPerDim * std::max(0.0, informed);
}

// Natural-gradient steps. True if nothing is left to gain.
bool NormalFitter::descend(NormalFit& best, double gain, int max_steps, double negligible) {
  double rate = 1;
  for (int steps = 0; steps < max_steps && rate > 1e-9; ++steps) {
    if (gain < negligible) return true;
    const Vector gradient = mean_gradient(best, prior_);
    NormalFit next(best.terms.theta, best.precision + rate * precision_change(best, prior_));
    evaluate(next, &gradient, rate);
    if (next.bound < best.bound) {
      const bool level = best.bound - next.bound < negligible * rate / 4;
      best = std::move(next);
      if (level) return true;
      rate = std::min(1.0, 1.5 * rate);
      gain = expected_gain(best);
    } else if (gain * rate < negligible) {
      return true;  // at a kink of M, or at the level of rounding
    } else {
      rate /= 3;
    }
  }
  return false;
}

Space NormalFitter::everywhere() const {
  return Space::ball(likelihood_.dim(), std::min(1e6 * std::sqrt(prior_.variance()), 1e30));
}

// Narrows a Laplace fit for as long as that helps. Where the data leave the loss flat on one side
// and steep on the other, it is absurdly wide.
void NormalFitter::shrink(NormalFit& best, double ridge_loss) {
  for (int shrinks = 0; shrinks < 200; ++shrinks) {
    const bool hopeless = !(best.bound < ridge_loss + double(likelihood_.offset()) + 1e6);
    NormalFit next(best.terms.theta, best.precision * (hopeless ? 16 : 2));
    evaluate(next);
    if (!(next.bound < best.bound) && best.bound < kInfinity) break;
    best = std::move(next);
  }
}

// The ridge estimate with its inverse Hessian.
NormalFit NormalFitter::laplace() {
  const Space space = everywhere();
  Expansion<kAnyDim> mode(likelihood_.dim());
  Descent<kAnyDim>(space, likelihood_)
      .run(*prior_.penalized(likelihood_, prior_.first_ridge()), mode, 1e-3, 500);
  rows_visited_ += 8 * double(likelihood_.rows_stored());
  NormalFit fit(mode.theta, mode.hessian);
  evaluate(fit);
  shrink(fit, mode.loss);
  return fit;
}

NormalFit NormalFitter::improve(const Vector& mean, const Matrix& precision, bool near) {
  NormalFit best(mean, precision);
  evaluate(best);
  const auto settle = [&](int max_steps) {
    const bool small = likelihood_.dim() <= kSmallDim;
    return descend(best, expected_gain(best), max_steps,
                   small ? kNegligibleGain : coarse_gain(best));
  };
  if (near && best.bound < kInfinity && settle(12)) return best;
  NormalFit fresh = laplace();
  if (fresh.bound < best.bound) best = std::move(fresh);
  require_finite(best);
  settle(60);
  return best;
}

// Moves `mode` from the origin to near the ridge estimate, by way of a sample's if rows are many.
// Returns where one more Newton step leads.
Vector NormalFitter::approach_mode(const Likelihood& rows, Expansion<kAnyDim>& mode) const {
  const Index dim = rows.dim();
  const auto penalized = prior_.penalized(rows, prior_.first_ridge());
  const Objective<kAnyDim>& objective = *penalized;
  const bool sampled = rows.rows_stored() >= kSampleStride * kLeastSampleRowsPerDim * dim;
  if (sampled) mode.move_to(approach_mode(rows.sample(kSampleStride, kernel::kBlockRows), mode));
  objective.evaluate(mode);
  if (sampled && !mode.finite()) {
    mode.move_to(Vector::Zero(dim));
    objective.evaluate(mode);
  }
  if (!mode.finite()) return mode.theta;
  const Space space = everywhere();
  Descent<kAnyDim> descent(space, rows);
  for (int steps = 0; steps < 500; ++steps) {
    const double expected = descent.propose(mode);
    if (expected <= 1e-3 + mode.loss_error) break;
    // Along the step a typical row's curvature changes by about rho / sqrt(d).
    const double rho = descent.model().rho(descent.direction());
    const double left = expected * std::min(1.0, square(rho) / double(4 * dim));
    if (left <= kModeGapPerDim * double(dim) && rho < kLongestUncheckedStep)
      return descent.target();
    if (!descent.advance(objective, mode)) break;
  }
  return mode.theta;
}

NormalFit NormalFitter::from_scratch() {
  const double dim = double(likelihood_.dim());
  Expansion<kAnyDim> mode(likelihood_.dim());
  const Vector mean = approach_mode(likelihood_, mode);
  NormalFit best(mean, std::move(mode.hessian));
  evaluate(best);
  double gain = best.bound < kInfinity ? expected_gain(best) : kInfinity;
  if (!(gain <= kSuspectGainPerDim * dim)) {
    shrink(best, mode.loss);
    require_finite(best);
    gain = expected_gain(best);
  }
  descend(best, gain, 60, coarse_gain(best));
  return best;
}

}  // namespace anyglm
