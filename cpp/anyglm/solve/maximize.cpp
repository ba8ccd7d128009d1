#include "anyglm/solve/maximize.hpp"

#include "anyglm/solve/barrier.hpp"
#include "anyglm/solve/support_search.hpp"

namespace anyglm {
namespace {

using Point = Expansion<kAnyDim>;

// Sets the Hessian at `end` by a secant update. If H changes linearly along the step s, then
// H(end) s = 2 (change in the gradient) - H(start) s. Across s it is given a third of its growth
// along s, as for rows that point every way. False if it changes too much for that.
bool guess_hessian(const Point& start, Point& end) {
  const Vector step = end.theta - start.theta, expected = start.hessian * step;
  const Vector surprise = 2 * (end.gradient - start.gradient - expected);
  const double curvature = step.dot(expected), growth = step.dot(surprise) / curvature;
  if (!(std::abs(growth) < tuning::support::kMostGrowth)) return false;
  const Vector rest = (surprise - 2 * growth / 3 * expected) / curvature;
  end.hessian = (1 + growth / 3) * start.hessian + rest.lazyProduct(expected.transpose()) +
                expected.lazyProduct(rest.transpose());
  return true;
}

// One solve. It works with x scaled to unit length, so that no size of x under- or overflows.
class Solve {
 public:
  Solve(const Space& space, const Likelihood* likelihood, const Point& centre, Bracket level,
        const VectorView& x, double tolerance)
      : space_(space),
        likelihood_(likelihood),
        set_{level, centre.theta, centre.loss_bracket().upper},
        given_(x),
        length_(x.stableNorm()),
        x_(x / length_),
        tolerance_(tolerance),
        model_(space, likelihood),
        search_(space.dim()) {
    search_.witness = centre.theta;
    value_ = {x_.dot(centre.theta),
              space.enclose(view(x_)).upper + 4 * kEpsilon * double(x.size()) * space.radius()};
  }

  bool done() const {
    if (length_ == 0) return true;
    const double extent = std::min(1 / length_, value_.upper - x_.dot(set_.inner));
    return value_.width() <=
           tuning::support::kAimedShare * tolerance_ * extent +
               std::min(rounding_, allowed_gap() / tuning::support::kRoundingShare);
  }

  bool bound(const Point& point) {
    model_.attach(point);
    Bracket found = {value_.lower, kInfinity};
    const bool usable = search_.bound(model_, x_, set_, found);
    value_.lower = found.lower;
    if (usable) cap(found.upper, point);
    return usable;
  }

  // Full Newton steps from the last bound, for as long as they narrow the bracket.
  void newton(Point& point, int patience) {
    for (int steps = 0, idle = 0;
         !done() && idle < patience && steps < tuning::support::kMaxNewtonSteps; ++steps) {
      const double width = value_.width();
      if (!search_.expand(*likelihood_, set_, point)) return;
      bound(point);
      idle = value_.width() < tuning::support::kProgress * width ? 0 : idle + 1;
    }
  }

  // Follows the central path, which is slower than Newton's method but cannot jam in a corner.
  void follow_barrier(const Point& centre, Point& point) {
    Barrier barrier(*likelihood_, x_, set_.inner, set_.level.lower);
    Descent<kAnyDim> descent(space_, *likelihood_);
    Point path = centre;
    namespace guess = tuning::barrier;
    Index budget = guess::kSteps + guess::kStepsPerDim * x_.size();
    double gap = value_.upper - x_.dot(set_.inner);
    for (int stage = 0, idle = 0; !done() && stage < guess::kMaxStages && idle < guess::kIdleStages;
         ++stage) {
      const double width = value_.width();
      gap = std::min(gap, value_.upper - x_.dot(path.theta)) / guess::kGapShrink;
      if (!(gap > 0) || budget < 0) return;
      barrier.centre(gap, descent, path, budget);
      if (!path.finite()) return;
      point.move_to(path.theta);
      likelihood_->catch_up(point);
      // The barrier's multipliers certify its minimiser even where the loss's model is useless.
      ModelStep<kAnyDim>& step = search_.step = descent.step();
      const double slack = set_.level.lower - point.loss;
      step.pull = slack / gap;
      step.tau *= slack;
      step.nu *= slack;
      model_.attach(point);
      cap(model_.support_ceiling(x_, set_.level.upper, step), point);
      if (bound(point)) newton(point, tuning::support::kPatienceOnPath);
      idle = value_.width() < tuning::support::kProgress * width || gap > guess::kSmallGap * width
                 ? 0
                 : idle + 1;
    }
  }

  void run(const Fit& fit) {
    search_.step.faces = fit.faces;
    const bool bounded = bound(fit.point);
    if (done()) return;
    Point point(x_.size());
    if (bounded && steering_pays()) steer(fit.point, point);
    newton(point, tuning::support::kPatience);
    if (!done()) follow_barrier(fit.point, point);
  }

  // Solves the aligned problem, and checks its witness here. If the way back rounds that witness
  // out of the set, the next attempt aims further in.
  void borrow_from(const AlignedFit& aligned, Level rule) {
    const Bracket narrower = rule.given(aligned.least_loss);
    set_.level.raise(narrower.lower);
    set_.level.cap(narrower.upper);
    const AlignedProblem& problem = aligned.problem;
    const Vector turned = problem.turn(view(x_));
    Bracket level = set_.level;
    level.upper += alignment_error(*likelihood_, space_, level.upper);
    for (int attempt = 0; attempt < tuning::support::kMaxAlignedAttempts && !done(); ++attempt) {
      Solve other(
          problem.space(), &problem.likelihood(), aligned.fit.point, level, view(turned),
          std::min(1.0, tolerance_ / length_ * std::max(1.0, length_ * std::abs(value_.lower))));
      other.run(aligned.fit);
      const Maximum found = other.result();
      if (found.value.upper < value_.upper) {
        value_.upper = found.value.upper;
        pressure_ = other.pressure_;
        rounding_ = other.rounding_;
      }
      Vector theta = problem.turn_back(found.theta);
      space_.pull_inside(theta);
      Bracket loss = problem.unturned().loss_at(view(theta));
      loss.upper += likelihood_->fold_error(theta.data(), loss.upper);
      search_.offer(x_, theta, loss.upper, set_, value_, loss.upper - set_.level.lower);
      const double excess = loss.upper - set_.level.lower;
      if (!(excess > 0 && excess < kInfinity)) return;
      level.lower -= tuning::support::kAimFurtherIn * excess + loss.width() / 2;
    }
  }

  bool converged() const { return value_.width() <= allowed_gap() / 2; }

  Maximum result() {
    if (length_ == 0) return {set_.inner, {0, 0}, true, false};
    const double reached = given_.dot(search_.witness);
    const double bound = length_ * value_.upper;
    const double error =
        4 * kEpsilon * (std::abs(bound) + given_.cwiseAbs().dot(search_.witness.cwiseAbs()));
    const Bracket value = {reached, std::max(reached, bound + error)};
    return {search_.witness, value, value.width() <= length_ * allowed_gap(),
            pressure_ > tuning::support::kNoticeablePressure * (value_.upper - x_.dot(set_.inner))};
  }

 private:
  bool steering_pays() const {
    return likelihood_->rows_stored() >= tuning::support::kSteerFromRows &&
           !likelihood_->family().is_custom() &&
           model_.rho(search_.step.step) > tuning::support::kSteerFromRho;
  }

  // Corrects the first step by a gradient at its end, which usually saves a pass for the Hessian.
  // This only chooses the next expansion point, so it needs no certificate.
  void steer(const Point& centre, Point& end) {
    end.order = likelihood_->has_rough_pass() ? Order::kRoughGradient : Order::kGradient;
    end.move_to(search_.next);
    likelihood_->catch_up(end);
    end.order = Order::kHessian;
    end.forget_rows();
    if (!end.finite() || !guess_hessian(centre, end)) return;
    model_.attach(end);
    ModelStep<kAnyDim> step = search_.step;
    if (!model_.maximize(x_, set_.level.lower, step)) return;
    search_.step = std::move(step);
    model_.destination(search_.step, search_.next);
  }

  // Lowers the upper bound to one that came from the search's multipliers at this point.
  void cap(double upper, const Point& point) {
    const ModelStep<kAnyDim>& step = search_.step;
    if (!(upper < value_.upper ||
          (step.weight == 0 &&
           upper < value_.upper + rounding_ + tuning::support::kSameBound * space_.radius())))
      return;
    value_.cap(upper);
    // The derivative of the value as the whole boundary moves out by S.
    const double faces = step.faces.empty() ? 0 : step.nu.sum();
    pressure_ = (step.tau * space_.radius() + faces) * space_.radius() / step.pull;
    constexpr double kGaps = tuning::support::kRoundingGaps;
    rounding_ = kGaps * step.weight * (set_.level.width() + 2 * point.loss_error) / step.pull +
                kGaps * kEpsilon * double(x_.size() + 4) * (std::abs(value_.upper) + pressure_);
  }

  double allowed_gap() const { return tolerance_ * std::max(1 / length_, std::abs(value_.lower)); }

  const Space& space_;
  const Likelihood* likelihood_;
  Sublevel<kAnyDim> set_;
  VectorView given_;
  double length_;
  Vector x_;
  double tolerance_;
  LocalModel<kAnyDim> model_;
  SupportSearch<kAnyDim> search_;
  Bracket value_;
  double rounding_ = 0;  // the gap that rounding alone accounts for
  double pressure_ = kInfinity;
};

}  // namespace

Maximum maximize_over_sublevel(const Likelihood& likelihood, const Space& space, const Fit& fit,
                               Level level, const VectorView& x, double tolerance) {
  Solve solve(space, &likelihood, fit.point, level.given(fit.least_loss), x, tolerance);
  if (x.isZero(0)) return solve.result();
  solve.run(fit);
  if (!solve.done() && !solve.converged())
    solve.borrow_from(aligned_fit(likelihood, space, fit), level);
  return solve.result();
}

Maximum maximize_over_quadratic(const Space& space, const Point& centre, double level,
                                const VectorView& x, double tolerance) {
  Solve solve(space, nullptr, centre, {level, level}, x, tolerance);
  if (!x.isZero(0)) solve.bound(centre);
  return solve.result();
}

}  // namespace anyglm
