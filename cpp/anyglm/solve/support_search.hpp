// Newton's method for the support value h(x) = max {x.theta : L(theta) <= U, theta in the space}.
// Each expansion point gives a bracket on h(x) and the point to expand at next.
#pragma once

#include "anyglm/solve/level.hpp"
#include "anyglm/solve/local_model.hpp"

namespace anyglm {

template <int D>
class SupportSearch {
 public:
  explicit SupportSearch(Index dim) : step(dim), previous(dim), next(dim), witness(dim) {}

  ModelStep<D> step;
  Vec<D> previous;  // where the step to `next` starts
  Vec<D> next;      // where to expand next
  Vec<D> witness;   // the point of the set behind the last rise of a lower bound

  // Raises the lower bound by what a point with L <= loss shows.
  void offer(const Vec<D>& x, const Vec<D>& theta, double loss, const Sublevel<D>& set,
             Bracket& value, double allowance) {
    const double share = set.safe_share(loss, allowance);
    if (!(share >= 0)) return;
    const double reached = set.reach(x, theta, share);
    if (!(reached > value.lower)) return;
    value.lower = reached;
    witness = theta - (1 - share) * (theta - set.inner);
  }

  // Narrows `value` by the model's attached point, and sets `next`. False if the model is of no
  // use.
  bool bound(LocalModel<D>& model, const Vec<D>& x, const Sublevel<D>& set, Bracket& value) {
    const Expansion<D>& at = model.at();
    namespace guess = tuning::support;
    const bool near = at.loss - set.level.upper <
                      guess::kNearShare * guess::kOvershoot * (set.level.upper - set.inner_loss);
    previous = near ? at.theta : set.inner;
    const double allowance = 2 * kEpsilon * at.gradient.cwiseAbs().dot(at.theta.cwiseAbs());
    offer(x, at.theta, at.loss_bracket().upper, set, value, allowance);
    if (!model.maximize(x, set.level.lower - 2 * at.loss_error - allowance, step)) {
      step.forget();
      const double share = std::max(0.0, set.safe_share(at.loss_bracket().upper));
      next = set.inner + std::min(share, guess::kLongestRetreat) * (at.theta - set.inner);
      return false;
    }
    value.cap(model.support_ceiling(x, set.level.upper, step));
    model.destination(step, next);
    // The gradient there may be far steeper than here.
    const double bend = at.hessian.diagonal().cwiseSqrt().dot(next.cwiseAbs());
    const double steepening =
        2 * kEpsilon * bend * std::sqrt(2 * std::abs(set.level.lower - at.loss));
    offer(x, next, model.loss_at(next).upper, set, value, allowance + steepening);
    return true;
  }

  // Expands at `next`. If the loss there is far above U, the step has run into rows that the last
  // model could not see, and the point stops where they begin to count.
  bool expand(const Likelihood& likelihood, const Sublevel<D>& set, Expansion<D>& point) {
    namespace guess = tuning::support;
    const double depth = set.level.upper - set.inner_loss;
    Bracket share = {0, 1};
    for (int attempt = 0; attempt < guess::kMaxRetreats; ++attempt) {
      const double tried =
          attempt == 0 ? 1 : share.lower + share.width() / (share.lower > 0 ? 2 : 3);
      point.move_to(next - (1 - tried) * (next - previous));
      likelihood.catch_up(point);
      const double excess = point.finite() ? (point.loss - set.level.upper) / depth : kInfinity;
      const bool too_far = !(excess <= guess::kOvershoot);
      if (!too_far && (attempt == 0 || excess >= 0 || attempt > guess::kPatientRetreats))
        return true;
      (too_far ? share.upper : share.lower) = tried;
    }
    return false;
  }
};

}  // namespace anyglm
