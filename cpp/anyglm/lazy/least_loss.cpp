#include "anyglm/lazy/least_loss.hpp"

#include "anyglm/solve/mle.hpp"

namespace anyglm {

template <int D>
LeastLoss<D>::LeastLoss(const Likelihood& likelihood, const Space& space)
    : likelihood_(likelihood),
      space_(space),
      point_(space.dim()),
      descent_(space, likelihood, Effort::quick(tuning::tracker::kAccuracy)) {
  point_.move_to(space.interior());
}

template <int D>
void LeastLoss<D>::catch_up() {
  rows_ = -1;
  likelihood_.catch_up(point_);
  if (point_.finite()) return;
  Expansion<kAnyDim> start(space_.dim());  // a new row overflows here
  move_to_start(likelihood_, space_, start);
  point_.move_to(start.theta);
  likelihood_.catch_up(point_);
}

template <int D>
void LeastLoss<D>::certify() {
  const double here = point_.loss_bracket().upper, there = model().loss_at(estimate()).upper;
  target_is_best_ = there < here;
  bracket_ = {-kInfinity, target_is_best_ ? there : here};
  bracket_.raise(model().least_loss_floor(descent_.step()));
  rows_ = likelihood_.rows_seen();
}

template <int D>
void LeastLoss<D>::update() {
  if (rows_ == likelihood_.rows_seen()) return;
  catch_up();
  expected_ = descent_.propose(point_);
  certify();
}

template <int D>
bool LeastLoss<D>::improve() {
  update();
  if (likelihood_.largest_change(descent_.direction()) < tuning::tracker::kNegligibleStep)
    return false;
  const bool negligible = expected_ <= point_.loss_error;
  rows_ = -1;
  const bool moved = descent_.advance(PenalizedLoss<D>(likelihood_), point_);
  update();
  return moved && !negligible;
}

template <int D>
void LeastLoss<D>::converge(double enough) {
  catch_up();
  descent_.run(PenalizedLoss<D>(likelihood_), point_, enough, tuning::tracker::kMaxSteps);
  expected_ = model().decrease(descent_.direction());
  certify();
}

template class LeastLoss<2>;
template class LeastLoss<kAnyDim>;

}  // namespace anyglm
