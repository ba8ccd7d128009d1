#include "anyglm/solve/maximize.hpp"

#include <deque>

#include "anyglm/solve/barrier.hpp"
#include "anyglm/solve/secant_search.hpp"
#include "anyglm/solve/support_search.hpp"

namespace anyglm {
namespace {

using Point = Expansion<kAnyDim>;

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

  // Takes the bound at the MLE. Where rows are many and wide, a search by gradients follows.
  void begin(const Fit& fit) {
    if (length_ == 0) return;
    search_.step.faces = fit.faces;
    bounded_ = bound(fit.point);
    if (done() || !bounded_ || !secants_pay(fit.point)) return;
    const double accuracy = std::sqrt(tuning::support::kAimedShare * tolerance_ /
                                      std::exp(model_.rho(search_.step.step)));
    secants_.emplace(space_, *likelihood_, fit.point, x_, set_.level.lower, search_.step,
                     search_.next, accuracy);
  }

  bool wants_gradient() const { return secants_.has_value(); }
  ExpansionRef gradient_request() { return secants_->request(); }

  void take_gradient(const Point& centre) {
    const bool found = secants_->absorb();
    if (found) bounded_ = false;  // its points are better than any that `steer` would find
    if (found && secants_->point().order == Order::kGradient) certify_secant(centre);
    if (!found || done() || !secants_->advance()) secants_.reset();
  }

  // Newton's method and then the barrier, for whatever gap is left.
  void finish(const Fit& fit) {
    if (done()) return;
    Point point(x_.size());
    if (bounded_ && steering_pays()) steer(fit.point, point);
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
      other.begin(aligned.fit);
      other.secants_.reset();
      other.finish(aligned.fit);
      const Maximum found = other.result();
      if (found.value.upper < value_.upper) {
        value_.upper = found.value.upper;
        pressure_ = other.pressure_;
        rounding_ = other.rounding_;
      }
      Vector theta = problem.turn_back(found.theta);
      space_.pull_inside(theta);
      const auto loss_at = [&](const Vector& point) {
        Bracket loss = problem.unturned().loss_at(view(point));
        loss.upper += likelihood_->fold_error(point.data(), loss.upper);
        return loss;
      };
      const Bracket loss = loss_at(theta);
      const double excess = loss.upper - set_.level.lower;
      // Pulling a point in rounds it anew, which can cost more than the pull gains.
      const double share = std::max(0.0, set_.safe_share(loss.upper, excess));
      theta -= (1 - share) * (theta - set_.inner);
      const double pulled = share == 1 ? loss.upper : loss_at(theta).upper;
      if (pulled <= set_.level.lower) search_.offer(x_, theta, pulled, set_, value_, 0);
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
  bool secants_pay(const Point& centre) const {
    namespace guess = tuning::secant;
    const Index dim = x_.size(), rows = likelihood_->rows_stored();
    const double rho = model_.rho(search_.step.step), radius = space_.radius();
    return dim >= guess::kFromDim && rows >= guess::kFromRows &&
           rows >= guess::kFromRowsPerEntry * dim * dim && !space_.has_faces() &&
           !likelihood_->has_heavy_rows() && search_.step.weight > 0 && rho < guess::kMostRho &&
           likelihood_->rough_error(centre, radius, radius) < kInfinity;
  }

  // By self-concordance, the Hessian at a point lies within e^(+-rho) of that at the centre.
  void certify_secant(const Point& centre) {
    Point point = secants_->point();
    const double rho = model_.rho(point.theta - centre.theta) * (1 + margin::kAnyDot);
    if (!(rho < margin::kLargestExponent)) return;
    const double growth = std::exp(rho) * (1 + margin::kClosedForm);
    LocalModel<kAnyDim> model(space_, likelihood_, Effort::from_bounds());
    point.hessian_error = centre.hessian_error + kEpsilon * double(x_.size());
    search_.step = secants_->step();
    search_.previous = set_.inner;
    search_.next = secants_->target();

    point.hessian = centre.hessian / growth;
    model.attach(point);
    cap(model.support_ceiling(x_, set_.level.upper, search_.step), point);

    point.hessian = centre.hessian * growth;
    model.attach(point);
    const double allowance = 4 * kEpsilon * point.gradient.cwiseAbs().dot(point.theta.cwiseAbs());
    search_.offer(x_, search_.next, model.loss_at(search_.next).upper, set_, value_, allowance);
  }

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
  std::optional<SecantSearch> secants_;
  bool bounded_ = false;
  Bracket value_;
  double rounding_ = 0;  // the gap that rounding alone accounts for
  double pressure_ = kInfinity;
};

// Runs solves side by side, so that their gradients come from shared sweeps. A sweep sums each
// point on its own, so no result depends on the company.
template <class Solves>
void run_together(Solves& solves, const Likelihood& likelihood, const Space& space, const Fit& fit,
                  Level level) {
  for (Solve& solve : solves) solve.begin(fit);
  std::vector<Solve*> waiting;
  std::vector<ExpansionRef> points;
  do {
    waiting.clear(), points.clear();
    for (Order order : {Order::kRoughGradient, Order::kGradient}) {
      for (Solve& solve : solves) {
        if (!solve.wants_gradient() || solve.gradient_request().tally->order != order) continue;
        waiting.push_back(&solve), points.push_back(solve.gradient_request());
      }
      if (!waiting.empty()) break;  // the others wait, and then share their pass with more
    }
    likelihood.catch_up(points.data(), int(points.size()));
    for (Solve* solve : waiting) solve->take_gradient(fit.point);
  } while (!waiting.empty());
  for (Solve& solve : solves) {
    solve.finish(fit);
    if (!solve.done() && !solve.converged())
      solve.borrow_from(aligned_fit(likelihood, space, fit), level);
  }
}

}  // namespace

Maximum maximize_over_sublevel(const Likelihood& likelihood, const Space& space, const Fit& fit,
                               Level level, const VectorView& x, double tolerance) {
  Solve alone[] = {{space, &likelihood, fit.point, level.given(fit.least_loss), x, tolerance}};
  run_together(alone, likelihood, space, fit, level);
  return alone[0].result();
}

void bound_over_sublevel(const Likelihood& likelihood, const Space& space, const Fit& fit,
                         Level level, const RowsView& xs, double tolerance, double* out) {
  namespace guess = tuning::secant;
  // Each solve holds matrices of its own, so they go together only where that can help.
  const bool together =
      space.dim() >= guess::kFromDim &&
      likelihood.rows_stored() >= guess::kFromRowsPerEntry * square(double(space.dim()));
  const Index size = together ? guess::kPerSweep : 1;
  if (together && xs.rows() > guess::kKeepRowsFromSweeps * size) likelihood.keep_rough_rows();
  std::deque<Solve> solves;
  for (Index begin = 0; begin < xs.rows(); begin += size) {
    solves.clear();
    for (Index i = begin; i < std::min(xs.rows(), begin + size); ++i) {
      solves.emplace_back(space, &likelihood, fit.point, level.given(fit.least_loss), row_of(xs, i),
                          tolerance);
    }
    run_together(solves, likelihood, space, fit, level);
    for (Solve& solve : solves) *out++ = solve.result().value.upper;
  }
}

Maximum maximize_over_quadratic(const Space& space, const Point& centre, double level,
                                const VectorView& x, double tolerance) {
  Solve solve(space, nullptr, centre, {level, level}, x, tolerance);
  if (!x.isZero(0)) solve.bound(centre);
  return solve.result();
}

}  // namespace anyglm
