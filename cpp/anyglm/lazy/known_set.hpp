// What is known of {theta in the space : L(theta) <= U} for the rows so far: a bracket on the least
// loss, and so on U; a point inside; and an ellipsoid around it. Every source of brackets reads it.
#pragma once

#include "anyglm/lazy/outer_ellipsoid.hpp"

namespace anyglm {

template <int D>
class KnownSet {
 public:
  KnownSet(const Likelihood& likelihood, const Space& space)
      : likelihood_(likelihood), tracker_(likelihood, space), outer_(likelihood, space) {}

  // Takes in the new rows. Every question starts with this.
  void update(Level level) {
    level_ = level;
    outer_.update(level, tracker_);
    if (rows_ == likelihood_.rows_seen()) return;
    rows_ = likelihood_.rows_seen();
    least_ = outer_.least_loss();
    tightenings_ = 0;
  }

  // Narrows the bracket on the least loss: first by the tracker's model, then by Newton steps.
  // False if there is nothing left to try.
  bool tighten() {
    constexpr int kLast = tuning::tracker::kMaxTightenings;
    if (tightenings_ == kLast) return false;
    tracker_.update();
    const bool helped = tightenings_ == 0 || tracker_.improve();
    tightenings_ = helped ? tightenings_ + 1 : kLast;
    least_.raise(tracker_.bracket().lower);
    least_.cap(tracker_.bracket().upper);
    return true;
  }

  // Writes the bracket on U and the best point inside.
  void describe(Sublevel<D>& set) {
    set.level = level_.given(least_);
    set.inner = outer_.anchor().theta;
    set.inner_loss = outer_.least_loss().upper;
    if (tightenings_ == 0) return;
    tracker_.update();
    if (tracker_.bracket().upper >= set.inner_loss) return;
    set.inner = tracker_.best();
    set.inner_loss = tracker_.bracket().upper;
  }

  const Level& level() const { return level_; }
  const Bracket& least_loss() const { return least_; }
  OuterEllipsoid<D>& outer() { return outer_; }
  LeastLoss<D>& tracker() { return tracker_; }

 private:
  const Likelihood& likelihood_;
  LeastLoss<D> tracker_;
  OuterEllipsoid<D> outer_;
  Index rows_ = -1;
  Level level_ = {};
  Bracket least_;
  int tightenings_ = 0;
};

}  // namespace anyglm
