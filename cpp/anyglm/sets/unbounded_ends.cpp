// An unbounded set's answers, from those of its framed set.
#include "anyglm/common/interrupt.hpp"
#include "anyglm/linalg/shifted_system.hpp"
#include "anyglm/sets/unbounded_set.hpp"
#include "anyglm/solve/slack_mle.hpp"

namespace anyglm {
namespace {

// The lower end of the bracket on an infinite score. Rules subtract such ends, so it is finite.
constexpr double kSurelyInfinite = 1e300;

// While the set may reach the ball, the test is repeated when the rows have grown by this share.
constexpr double kGrowthBetweenTests = 1.0 / 16;
// Past this, the curvature that would show a minimum may be only rounding.
constexpr double kLargestRowError = 1e8;

constexpr double kNullRetreat = 4, kMostSnugRadii = 100;
// A solve in the framed set's ball aims at a gap in the loss of this many tilts.
constexpr double kAimedTilts = 16;
constexpr double kDearSolve = 1e6;  // rows times d^2, past which it is not repeated more finely

constexpr double kBallGrowth = 8;
constexpr int kMostLargerBalls = 3;

// Where the rows separate, no solve can close the gap that the ball's tilt leaves. So the first one
// aims no closer, as a share of the distance to the end: its direction is too short for an absolute
// tolerance to apply.
Maximum maximize_on_slack_ball(const Likelihood& rows, const Space& ball, const Fit& fit,
                               Level level, const VectorView& u, double tolerance) {
  const double depth = level.given(fit.least_loss).upper - fit.least_loss.lower;
  const double share = kAimedTilts * tilt_over(rows, ball, fit.point) / depth;
  const double loose = std::min(share / tuning::support::kAimedShare, 1.0);
  if (loose > tolerance && u.norm() > margin::kShortest) {
    const double scale = std::exp2(std::logb(4 * ball.radius() * u.norm()));
    const Vector shortened = u / scale;
    Maximum best = maximize_over_sublevel(rows, ball, fit, level, view(shortened), loose);
    best.value = {scale * best.value.lower, scale * best.value.upper};
    const double gap = best.value.width(), distance = best.value.upper - u.dot(fit.point.theta);
    best.converged = gap <= tolerance * std::max(1.0, std::abs(best.value.lower));
    const bool is_dear = double(rows.rows_stored()) * square(double(u.size())) > kDearSolve;
    if (best.converged || (is_dear && gap <= loose * distance)) return best;
  }
  return maximize_over_sublevel(rows, ball, fit, level, u, tolerance);
}

// Brackets from the framed set. They bound its ends in the ball, which are at most the true ones,
// so their upper ends count only if the ball is known to set none.
class FramedScores final : public LazyScores {
 public:
  FramedScores(SublevelSet& framed, RowMatrix arms, std::vector<char> spanned, bool trusted)
      : arms_(std::move(arms)),
        spanned_(std::move(spanned)),
        trusted_(trusted),
        scores_(framed.scores(view(arms_))) {}

  Bracket bracket(Index arm) const override {
    if (!spanned_[arm]) return {kSurelyInfinite, kInfinity};
    const Bracket known = scores_->bracket(arm);
    return {known.lower, trusted_ ? known.upper : kInfinity};
  }
  double estimate(Index arm) const override {
    return spanned_[arm] ? scores_->estimate(arm) : kSurelyInfinite;
  }
  bool refine(Index arm, double enough) override {
    return spanned_[arm] && scores_->refine(arm, enough);
  }
  bool awaits_pass(Index arm) const override { return spanned_[arm] && scores_->awaits_pass(arm); }
  void refine_together(const std::vector<Index>& arms, double enough) override {
    scores_->refine_together(arms, enough);
  }

 private:
  RowMatrix arms_;
  std::vector<char> spanned_;
  bool trusted_;
  std::unique_ptr<LazyScores> scores_;
};

}  // namespace

// What turns a level of the framed set into one of the user's rows.
double UnboundedSet::offset_of_frame() {
  const auto offset = framed().likelihood().offset();
  return double(offset - likelihood_.offset());
}

Level UnboundedSet::level() {
  Level bound = *framed().sublevel();
  bound.value += offset_of_frame();
  return bound;
}

Fit UnboundedSet::solve_fit() {
  const Fit& inner = framed().fit();
  const double offset = offset_of_frame();
  Fit fit = {Expansion<kAnyDim>(dim()), {}, {}};
  fit.point.move_to(
      span_.shortest_like(frame_->parameter(inner.point.theta), likelihood_.column_scales()));
  likelihood_.catch_up(fit.point);
  const Bracket loss = fit.point.loss_bracket();
  fit.least_loss = {std::min(loss.lower, inner.least_loss.lower + offset - loss.width()),
                    loss.upper};
  return fit;
}

void UnboundedSet::contains(const RowsView& thetas, bool* inside) {
  const double bound = level().value;
  for (Index i = 0; i < thetas.rows(); ++i) {
    poll_interrupt(64 * dim());
    inside[i] = likelihood_.loss_at(row_of(thetas, i)).lower <= bound;
  }
}

bool UnboundedSet::covers(const VectorView& theta) {
  const double bound = level().value;
  if (watched_.theta != theta) watched_.move_to(theta);
  likelihood_.catch_up(watched_);
  const Bracket loss = watched_.loss_bracket();
  if (loss.upper <= bound) return true;
  return loss.lower - 2 * loss.width() <= bound && contains_one(theta);
}

// At least the norm of any parameter of the set in the frame, or infinity if the loss may have no
// minimum. At the fit, let c bound R ||u||_(H^-1) over the rows, and let lambda be the gradient's
// norm in H^-1. By self-concordance the loss at a distance t in H has risen by at least
// t^2 / (2 + c t) - lambda t.
double UnboundedSet::extent() {
  SublevelSet& inner = framed();
  if (extent_rows_ == rows_seen()) return extent_;
  const Likelihood& rows = inner.likelihood();
  const Expansion<kAnyDim>& at = inner.fit().point;
  DenseSystem<kAnyDim> system(rows.dim());
  system.reset(at.hessian);
  system.shift(0);
  Vector step;
  system.solve(at.gradient, step);
  const double axis = std::sqrt(system.inverse_diagonal().sum());
  const double row_error = rows.column_scales().dot(system.inverse_diagonal().cwiseSqrt());
  const double c = rows.concordance() * std::min(row_error, rows.largest_norm() * axis);
  const double lambda = std::sqrt(std::abs(step.dot(at.gradient))) + at.gradient_error * row_error;
  const double depth = std::max(0.0, inner.squared_radius()) + at.loss_error;
  const double distance = 2 * (c * depth + 2 * lambda) + 2 * std::sqrt(depth);
  extent_ =
      c * lambda <= 0.5 && c < kLargestRowError ? at.theta.norm() + axis * distance : kInfinity;
  snug_.reset();
  extent_rows_ = rows_seen();
  return extent_;
}

// Null unless the set is known to be bounded, and not far larger than the framed set's ball.
const UnboundedSet::Snug* UnboundedSet::snug() {
  // A level that an unknown variance leaves infinite is given as one that just covers that ball.
  const double most_radii = family().known_dispersion() ? kMostSnugRadii : 1;
  if (!(extent() < most_radii * radius_)) return nullptr;
  const double radius = std::max(2 * extent_, 1 / kMaxMagnitude);
  if (!snug_) {
    snug_ = Snug{Space::ball(frame_->dim(), radius), framed_->fit()};
    snug_->fit.aligned = nullptr;  // it belongs to the larger ball
  }
  return &*snug_;
}

// More rows never make a bounded set unbounded, so one test serves for as long as the frame does.
// The level of an unknown variance can return to infinity, and is tested each time.
bool UnboundedSet::trusts_brackets() {
  drain();
  if (extent_rows_ >= 0 && family().known_dispersion()) {
    if (extent_ < radius_) return true;
    if (double(rows_seen()) < (1 + kGrowthBetweenTests) * double(extent_rows_)) return false;
  }
  return extent() < radius_;
}

UnboundedSet::Directions UnboundedSet::directions(const RowsView& xs) {
  Directions found = {frame().apply(xs), std::vector<char>(xs.rows())};
  const Batch rows(xs, nullptr);
  for (Index i = 0; i < xs.rows(); ++i) {
    found.spanned[i] = span_.holds(rows, i) && found.framed.row(i).norm() < 1 / margin::kShortest;
    if (!found.spanned[i]) found.framed.row(i).setZero();
  }
  return found;
}

Maximum UnboundedSet::maximize(const VectorView& x) {
  return maximize_in_frame(x, *framed().sublevel(), snug());
}

Maximum UnboundedSet::maximize_at(const VectorView& x, Level level) {
  if (!level.above_least_loss) level.value -= offset_of_frame();
  return maximize_in_frame(x, level, nullptr);
}

Maximum UnboundedSet::maximize_in_frame(const VectorView& x, Level level, const Snug* snug) {
  const Directions u = directions(RowsView(x.data(), 1, dim()));
  const Fit& inner = framed_->fit();
  // A set that lies wholly beyond the ball has no end that can be certified.
  const bool reached = level.above_least_loss || inner.least_loss.lower <= level.value;
  Maximum best = {inner.point.theta, {}, true, true};
  const VectorView direction = row_of(view(u.framed), 0);
  if (u.spanned[0] && snug) {
    best = maximize_over_sublevel(framed_->likelihood(), snug->ball, snug->fit, level, direction,
                                  tolerance());
    best.on_boundary = false;
  } else if (u.spanned[0] && reached) {
    best = maximize_in_ball(direction, level);
  }
  best.theta = frame_->parameter(best.theta);
  if (best.on_boundary) best.value = {x.dot(best.theta), kInfinity}, best.converged = true;
  return best;
}

// A witness far out may be held back by the ball, too gently for the solver to notice. So the solve
// is repeated on larger balls, and the end is finite only if it comes to rest.
Maximum UnboundedSet::maximize_in_ball(const VectorView& u, Level level) {
  const Likelihood& rows = framed_->likelihood();
  Maximum best =
      maximize_on_slack_ball(rows, framed_->space(), framed_->fit(), level, u, tolerance());
  double radius = radius_;
  for (int tries = 0; !best.on_boundary && best.theta.norm() > radius / 2; ++tries) {
    radius *= kBallGrowth;
    if (tries == kMostLargerBalls || radius > kMaxMagnitude) {
      best.on_boundary = true;
      break;
    }
    Fit fit = framed_->fit();
    fit.aligned = nullptr;  // it belongs to the smaller ball
    Maximum wider =
        maximize_on_slack_ball(rows, Space::ball(u.size(), radius), fit, level, u, tolerance());
    if (wider.value.lower <= best.value.upper) {
      if (wider.converged) best.value.upper = std::max(best.value.upper, wider.value.upper);
      break;
    }
    best = std::move(wider);
  }
  return best;
}

void UnboundedSet::upper_ends(const RowsView& xs, double* out) {
  const Snug* const inside = snug();
  if (!inside) return ConfidenceSet::upper_ends(xs, out);
  const Directions u = directions(xs);
  bound_over_sublevel(framed_->likelihood(), inside->ball, inside->fit, *framed_->sublevel(),
                      view(u.framed), tolerance(), out);
  for (Index i = 0; i < xs.rows(); ++i) {
    if (!u.spanned[i]) out[i] = kInfinity;
  }
}

// Ties go to the lowest index, so the first arm with an infinite score is the choice.
void UnboundedSet::shortlist(const RowsView& arms, Shortlist& out) {
  const Directions u = directions(arms);
  const Index first_open = std::find(u.spanned.begin(), u.spanned.end(), false) - u.spanned.begin();
  if (first_open == 0) return out.arms.assign(1, 0);
  if (trusts_brackets()) {
    return first_open < arms.rows() ? out.arms.assign(1, first_open)
                                    : framed_->shortlist(view(u.framed), out);
  }
  std::vector<double> scores;
  do {
    scores.push_back(maximize(row_of(arms, Index(scores.size()))).value.upper);
  } while (scores.back() < kInfinity && Index(scores.size()) < arms.rows());
  out.arms.assign(1, first_best(scores.data(), Index(scores.size()), tolerance()));
}

std::unique_ptr<LazyScores> UnboundedSet::scores(const RowsView& arms) {
  Directions u = directions(arms);
  const bool trusted = trusts_brackets();
  return std::make_unique<FramedScores>(*framed_, std::move(u.framed), std::move(u.spanned),
                                        trusted);
}

double UnboundedSet::p_value(const VectorView& x, double value, Alternative alternative) {
  const Directions u = directions(RowsView(x.data(), 1, dim()));
  if (!u.spanned[0]) return 1;
  const VectorView direction = row_of(view(u.framed), 0);
  const double estimate = direction.dot(framed_->fit().point.theta);
  const double side = value < estimate ? -1 : 1;
  if (alternative == (side < 0 ? Alternative::kLess : Alternative::kGreater)) return 1;
  // Along a direction with an infinite end the loss never rises, so no null there is rejected.
  const Vector towards = side * x;
  const double reach = maximize(view(towards)).value.upper - side * estimate;
  if (reach == kInfinity) return 1;
  // A nearer null is a larger one, and so is safe to test in place of one that is beyond the ball,
  // or so far that the loss overflows there.
  double distance = std::abs(value - estimate);
  if (reach > 0) distance = std::min(distance, (radius_ * direction.norm() - side * estimate) / 2);
  for (;; distance /= kNullRetreat) {
    const double p = framed_->p_value(direction, estimate + side * distance, alternative);
    if (p < 1 || !(reach > 0 && distance > kNullRetreat * reach))
      return std::min(1.0, p * std::exp(kRoundingAllowance));
  }
}

}  // namespace anyglm
