#include "anyglm/solve/descent.hpp"

namespace anyglm {

template <int D>
Descent<D>::Descent(const Space& space, const Likelihood& likelihood, Effort effort)
    : model_(space, &likelihood, effort),
      step_(space.dim()),
      target_(space.dim()),
      direction_(space.dim()),
      trial_(space.dim()),
      probe_(space.dim(), Order::kGradient) {}

template <int D>
double Descent<D>::propose(const Expansion<D>& point) {
  model_.attach(point);
  // A step that the model itself rejects comes from a Hessian that is singular to rounding.
  for (double damping = tuning::descent::kFirstDamping;;
       damping *= tuning::descent::kDampingGrowth) {
    model_.minimize(step_);
    if (!step_.step.allFinite()) {
      step_.forget();
      step_.step.setZero();
    }
    model_.destination(step_, target_);
    direction_ = target_ - point.theta;
    const double expected = model_.decrease(direction_);
    const double noise =
        point.loss_error +
        tuning::descent::kGradientNoise * point.gradient.cwiseAbs().dot(point.theta.cwiseAbs());
    if (expected >= -noise || damping > tuning::descent::kLastDamping) return expected;
    model_.add_damping(damping);
  }
}

template <int D>
typename Descent<D>::Sample Descent<D>::sample(const Objective<D>& objective,
                                               const Expansion<D>& from, double length,
                                               Order order) {
  Expansion<D>& point = order == Order::kHessian ? trial_ : probe_;
  if (length == 1) {
    point.move_to(target_);
  } else {
    point.move_to(from.theta + length * direction_);
    model_.space().pull_inside(point.theta);
  }
  objective.evaluate(point);
  if (!point.finite()) return {length, kInfinity, kInfinity};
  return {length, point.loss, point.gradient.dot(direction_)};
}

// On an exponential tail a Newton step moves the predictor by only 1, however far the optimum is.
template <int D>
typename Descent<D>::Sample Descent<D>::extend(const Objective<D>& objective,
                                               const Expansion<D>& from, Sample best) {
  const double longest = model_.space().longest_step(view(from.theta), view(direction_));
  const double noise = trial_.loss_error;
  for (int doubling = 0; doubling < tuning::descent::kMaxDoublings &&
                         best.length * (1 + tuning::descent::kAtBoundary) < longest;
       ++doubling) {
    const Sample next =
        sample(objective, from, std::min(2 * best.length, longest), Order::kGradient);
    if (!(next.value <= best.value + std::min(noise, probe_.loss_error))) break;
    const bool turned = next.slope * next.length > noise;
    best = next;
    if (turned) break;
  }
  return best;
}

// Where features are large the loss is close to piecewise linear, and only at a kink does the next
// model see any curvature. So the search goes on until it is within a fraction of 1 of the minimum.
template <int D>
typename Descent<D>::Sample Descent<D>::backtrack(const Objective<D>& objective,
                                                  const Expansion<D>& from, Sample low, Sample high,
                                                  double rho) {
  namespace guess = tuning::descent;
  const double start = low.value;
  for (int iteration = 0; iteration < guess::kMaxCuts; ++iteration) {
    const double width = high.length - low.length, best = std::min(low.value, high.value);
    // The tangents at the two ends cross below the function.
    const double crossing =
        (low.value - high.value + high.slope * width) / (high.slope - low.slope);
    const double floor = low.value + low.slope * (std::isfinite(crossing) ? crossing : width);
    if (best - floor <= guess::kNearMinimum * std::min(start - best, 1.0) + from.loss_error) break;
    if (width <= tuning::kResolution * high.length) break;

    double length = low.length + width / 2;
    const double shortest = std::max(low.length, std::isfinite(rho) ? 1 / (1 + rho) : 0);
    if (iteration % 2 == 0 && crossing > 0 && crossing < guess::kLatestCrossing * width) {
      length = low.length + crossing;
    } else if (guess::kWideBracket * shortest < high.length) {
      length = shortest > 0 ? std::sqrt(shortest * high.length) : high.length / guess::kWideBracket;
    }
    const Sample middle = sample(objective, from, length, Order::kGradient);
    (middle.slope < 0 ? low : high) = middle;
  }
  return low.value <= high.value ? low : high;
}

template <int D>
bool Descent<D>::advance(const Objective<D>& objective, Expansion<D>& point) {
  const Sample start = {0, point.loss, point.gradient.dot(direction_)};
  const double rho = objective.follows_loss() ? model_.rho(direction_) : kInfinity;
  Sample best = sample(objective, point, 1, Order::kHessian);
  namespace guess = tuning::descent;
  if (rho >= guess::kSureRho) {  // otherwise it descends, even where rounding hides that
    const double noise = point.loss_error + trial_.loss_error;
    const bool descends = best.value <= start.value + guess::kArmijo * start.slope + noise;
    if (best.value == kInfinity || !descends ||
        best.slope > guess::kOvershot * start.slope + noise) {
      if (!(start.slope < 0 && best.slope > 0)) return false;
      best = backtrack(objective, point, start, best, rho);
    } else if (best.slope < guess::kFellShort * start.slope) {
      best = extend(objective, point, best);
    }
    if (best.length == 0) return false;
    if (best.length != 1) best = sample(objective, point, best.length, Order::kHessian);
  }
  if (best.value == kInfinity || trial_.theta == point.theta) return false;
  std::swap(point, trial_);
  return true;
}

template <int D>
void Descent<D>::run(const Objective<D>& objective, Expansion<D>& point, double enough,
                     int max_steps) {
  objective.evaluate(point);
  if (!point.finite()) return;
  for (int steps = 0; propose(point) > enough + point.loss_error && steps < max_steps; ++steps) {
    if (!advance(objective, point)) return;
  }
}

template class Descent<2>;
template class Descent<kAnyDim>;

}  // namespace anyglm
