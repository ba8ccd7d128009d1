// Expansion points where earlier arms touched the set's boundary, looked up by the arm's direction.
// The set changes slowly, so an old point brackets a similar arm after a pass over new rows alone.
#pragma once

#include <algorithm>
#include <vector>

#include "anyglm/lazy/tuning.hpp"
#include "anyglm/likelihood/expansion.hpp"

namespace anyglm {

template <int D>
class AnchorPool {
 public:
  struct Anchor {
    Expansion<D> point;
    Vec<D> direction;
    double tau = 0;  // the ball's multiplier when it was last used
    Index last_used = 0;
  };

  explicit AnchorPool(Index dim)
      : capacity_(std::clamp<Index>(tuning::newton::kMostAnchorEntries / (dim * dim), 1,
                                    tuning::newton::kMostAnchors)) {
    anchors_.reserve(capacity_);
  }

  // The anchor nearest in direction, if the cosine is at least `least`.
  Anchor* nearest(const Vec<D>& x, double least) {
    Anchor* best = nullptr;
    least *= x.norm();
    for (Anchor& anchor : anchors_) {
      const double overlap = anchor.direction.dot(x);
      if (!(overlap > least)) continue;
      least = overlap;
      best = &anchor;
    }
    if (best) best->last_used = ++clock_;
    return best;
  }

  // A place for a new point: that of nearly the same direction, a free one, or the longest unused.
  Anchor& claim(const Vec<D>& x) {
    Anchor* anchor = nearest(x, tuning::newton::kSameDirection);
    if (!anchor && Index(anchors_.size()) < capacity_) {
      anchor = &anchors_.emplace_back(Anchor{Expansion<D>(x.size()), x});
    } else if (!anchor) {
      anchor = &*std::min_element(anchors_.begin(), anchors_.end(),
                                  [](auto& a, auto& b) { return a.last_used < b.last_used; });
    }
    anchor->direction = x / x.norm();
    anchor->last_used = ++clock_;
    return *anchor;
  }

 private:
  Index capacity_, clock_ = 0;
  std::vector<Anchor> anchors_;
};

}  // namespace anyglm
