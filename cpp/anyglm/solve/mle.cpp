#include "anyglm/solve/mle.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/linalg/row_space.hpp"
#include "anyglm/solve/descent.hpp"
#include "anyglm/solve/slack_mle.hpp"
#include "anyglm/subproblem/geometry.hpp"

namespace anyglm {
namespace {

void minimize(const Likelihood& likelihood, Descent<kAnyDim>& descent, Fit& fit) {
  namespace guess = tuning::mle;
  const PenalizedLoss<kAnyDim> loss(likelihood);
  Expansion<kAnyDim>& point = fit.point;
  double last_change = kInfinity;
  for (int steps = 0, polishing = 0, idle = 0;; ++steps) {
    const double expected = descent.propose(point);
    const double change = likelihood.largest_change(descent.direction());
    const double noise =
        point.loss_error + tuning::kResolution * descent.step().tau * point.theta.squaredNorm();
    idle += expected <= noise && change < guess::kShortStep && change > last_change / 2;
    polishing += expected <= noise + guess::kNegligibleDecrease;
    last_change = change;
    const auto certify = [&] {
      fit.least_loss.raise(descent.model().least_loss_floor(descent.step()));
    };
    const bool near = expected <= guess::kCertifyBelow + noise;
    if (near) certify();
    const bool certified =
        point.loss - fit.least_loss.lower <= guess::kAimedGap + guess::kAimedNoises * noise;
    const bool done = idle >= (certified ? 1 : guess::kIdleStepsUncertified) ||
                      change <= guess::kNegligibleStep || polishing > guess::kMaxPolishingSteps ||
                      steps == guess::kMaxSteps;
    if (!done && descent.advance(loss, point)) continue;
    if (!near) certify();
    break;
  }
  fit.least_loss.cap(point.loss_bracket().upper);
  fit.faces = descent.step().faces;
}

// With many rows, the fit to a sample of them saves the first few passes. False if the sample does
// not span every direction, or its fit is a poor one for the rest.
bool start_from_sample(const Likelihood& likelihood, const Space& space,
                       Expansion<kAnyDim>& point) {
  namespace guess = tuning::mle;
  const Index wanted = guess::kSampleRows + guess::kSampleRowsPerDim * space.dim();
  if (likelihood.rows_stored() < guess::kStride * wanted) return false;
  const Likelihood sample = likelihood.sample(guess::kStride);
  move_to_start(sample, space, point);
  if (row_space_basis(point.hessian).cols() < space.dim()) return false;
  const double start = point.loss;
  Descent<kAnyDim>(space, sample)
      .run(PenalizedLoss<kAnyDim>(sample), point, guess::kSampleGap, guess::kSampleSteps);
  point.forget_rows();
  likelihood.catch_up(point);
  return point.finite() && point.loss < guess::kStride * start;
}

// Moves the fit to `theta` if the loss there is no worse, but for rounding.
bool move_if_as_good(const Likelihood& likelihood, const Vector& theta, Fit& fit) {
  Expansion<kAnyDim> other(theta.size());
  other.move_to(theta);
  likelihood.catch_up(other);
  // A perfect Gaussian fit has no magnitude, and the curvature gives the scale.
  const double scale = fit.point.magnitude + tuning::mle::kCurvatureAsLoss *
                                                 fit.point.hessian.trace() * theta.squaredNorm();
  const double allowed = fit.point.loss_bracket().upper + negligible_loss(scale);
  if (!other.finite() || other.loss_bracket().lower > allowed) return false;
  fit.point = std::move(other);
  return true;
}

// A bracket on the least loss that is wider than this is worth the aligned problem. Where that
// would take seconds, a small gap that the gradient's rounding explains is left as it is.
double tolerable_gap(const Likelihood& likelihood, const Space& space, const Tally& point,
                     bool slack_ball) {
  namespace guess = tuning::mle;
  const double gap = guess::kAlignAboveGap + guess::kAlignAboveNoises * point.loss_error;
  const double tilt = tilt_over(likelihood, space, point);
  if (slack_ball) return gap + guess::kAlignAboveNoises * tilt;
  if (double(likelihood.rows_stored()) * square(double(space.dim())) < guess::kDearAlignment)
    return gap;
  return gap + std::min(guess::kAlignAboveNoises * tilt, guess::kMostGapIfDear);
}

}  // namespace

double tilt_over(const Likelihood& likelihood, const Space& space, const Tally& point) {
  return point.gradient_error * space.radius() * likelihood.column_scales().norm();
}

void move_to_start(const Likelihood& likelihood, const Space& space, Expansion<kAnyDim>& point) {
  point.move_to(nearest_to_origin(space));
  likelihood.catch_up(point);
  if (point.finite()) return;
  point.move_to(space.interior());
  likelihood.catch_up(point);
  if (point.finite()) return;
  fail<std::overflow_error>(
      "the loss overflows at the parameters tried, so the space is far from "
      "any fit: rescale the features or move the space");
}

AlignedFit::AlignedFit(const Likelihood& likelihood, const Space& space)
    : problem(likelihood, space), fit{Expansion<kAnyDim>(space.dim()), {}, {}} {
  move_to_start(problem.likelihood(), problem.space(), fit.point);
  Descent<kAnyDim> descent(problem.space(), problem.likelihood());
  minimize(problem.likelihood(), descent, fit);
  theta = problem.turn_back(fit.point.theta);
  space.pull_inside(theta);
  const double floor = fit.least_loss.lower,
               ceiling = problem.unturned().loss_at(view(theta)).upper;
  least_loss.raise(floor - alignment_error(likelihood, space, floor));
  least_loss.cap(ceiling + likelihood.fold_error(theta.data(), ceiling));
}

double alignment_error(const Likelihood& likelihood, const Space& space, double loss) {
  // The extent in the ball that makes the error largest.
  const Vector extent = space.radius() * likelihood.fold_norms().stableNormalized();
  return likelihood.fold_error(extent.data(), loss);
}

const AlignedFit& aligned_fit(const Likelihood& likelihood, const Space& space, const Fit& fit) {
  if (!fit.aligned) fit.aligned = std::make_shared<AlignedFit>(likelihood, space);
  return *fit.aligned;
}

Fit fit_mle(const Likelihood& likelihood, const Space& space) {
  return fit_mle(likelihood, space, false);
}

Fit fit_mle(const Likelihood& likelihood, const Space& space, bool slack_ball) {
  Fit fit = {Expansion<kAnyDim>(space.dim()), {}, {}};
  const bool full_rank = start_from_sample(likelihood, space, fit.point);
  if (!full_rank) move_to_start(likelihood, space, fit.point);
  const Matrix spanned = full_rank ? Matrix() : row_space_basis(fit.point.hessian);
  Descent<kAnyDim> descent(space, likelihood);
  minimize(likelihood, descent, fit);
  if (!(fit.least_loss.width() <= tolerable_gap(likelihood, space, fit.point, slack_ball))) {
    const AlignedFit& aligned = aligned_fit(likelihood, space, fit);
    fit.least_loss.raise(aligned.least_loss.lower);
    if (likelihood.loss_at(view(aligned.theta)).upper < fit.least_loss.upper)
      move_if_as_good(likelihood, aligned.theta, fit);
    fit.least_loss.cap(fit.point.loss_bracket().upper);
  }
  if (spanned.cols() == space.dim() || spanned.cols() == 0) return fit;

  // The loss is constant along the directions that no row has.
  const bool touched = space.on_boundary(view(fit.point.theta));
  Vector theta = least_norm_equivalent(space, spanned, fit.point.theta);
  if (!move_if_as_good(likelihood, theta, fit)) return fit;
  // Separated data, with a loss that underflows, belong on the boundary.
  if (touched && !space.has_faces() && !theta.isZero(0)) {
    theta *= space.radius() / theta.norm();
    space.pull_inside(theta);
    move_if_as_good(likelihood, theta, fit);
  }
  fit.least_loss.cap(fit.point.loss_bracket().upper);
  return fit;
}

}  // namespace anyglm
