// Brackets on h(x) from expansion points with a Hessian: first one that an earlier arm left in the
// pool, which costs the new rows alone, then Newton steps of a full pass each.
#pragma once

#include "anyglm/lazy/anchor_pool.hpp"
#include "anyglm/lazy/least_loss.hpp"
#include "anyglm/solve/support_search.hpp"

namespace anyglm {

// One arm's search for its maximiser, which one source of brackets hands on to the next.
template <int D>
struct Pursuit {
  Vec<D> x;
  Vec<D> next, previous;   // where to expand next, and where the step to it starts
  double tau = 0;          // the ball's multiplier
  double estimate = 0;     // of h(x)
  double sensitivity = 0;  // dh/dU

  explicit Pursuit(Index dim) : x(dim), next(dim), previous(dim) {}
};

template <int D>
class NewtonBrackets {
 public:
  NewtonBrackets(const Likelihood& likelihood, const Space& space)
      : likelihood_(likelihood),
        pool_(space.dim()),
        model_(space, &likelihood, Effort::quick(tuning::newton::kAccuracy)),
        search_(space.dim()) {}

  // False if the pool has no point for a similar arm.
  bool from_pool(Pursuit<D>& arm, const Sublevel<D>& set, Bracket& value) {
    namespace guess = tuning::newton;
    const bool probes = arm.x.size() >= tuning::probe::kFromDim;
    auto* anchor = pool_.nearest(arm.x, probes ? guess::kSimilarWithProbes : guess::kSimilar);
    if (!anchor) return false;
    likelihood_.catch_up(anchor->point);
    if (!anchor->point.finite()) return false;
    model_.attach(anchor->point);
    bound(model_, arm, set, anchor->tau, value);
    return true;
  }

  void from_centre(LeastLoss<D>& tracker, Pursuit<D>& arm, const Sublevel<D>& set, Bracket& value) {
    tracker.update();
    bound(tracker.model(), arm, set, arm.tau, value);
  }

  // One pass at `arm.next`, which then joins the pool. False if no point there is of use.
  bool step(Pursuit<D>& arm, const Sublevel<D>& set, Bracket& value) {
    auto& anchor = pool_.claim(arm.x);
    search_.next = arm.next;
    search_.previous = arm.previous;
    if (!search_.expand(likelihood_, set, anchor.point)) return false;
    anchor.tau = arm.tau;
    model_.attach(anchor.point);
    bound(model_, arm, set, anchor.tau, value);
    return true;
  }

 private:
  // `tau` is a first guess, and is updated.
  void bound(LocalModel<D>& model, Pursuit<D>& arm, const Sublevel<D>& set, double& tau,
             Bracket& value) {
    ModelStep<D>& step = search_.step;
    step.weight = 1;
    step.tau = tau;
    if (search_.bound(model, arm.x, set, value)) {
      arm.estimate = arm.x.dot(search_.next);
      arm.sensitivity = step.weight / step.pull;
      arm.tau = tau = step.weight * step.tau;
    } else {
      arm.sensitivity = kInfinity;
    }
    arm.next = search_.next;
    arm.previous = search_.previous;
  }

  const Likelihood& likelihood_;
  AnchorPool<D> pool_;
  LocalModel<D> model_;
  SupportSearch<D> search_;
};

}  // namespace anyglm
