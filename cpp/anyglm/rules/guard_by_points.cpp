// Most favourites pass the guard by far. A point of the set shows that h(x) is high enough, others
// that every l is low enough, and the space or an outer ellipsoid bounds every h.
#include "anyglm/rules/guard.hpp"

namespace anyglm {
namespace {

// Points tried for the lower ends, before the guard turns to brackets.
constexpr int kMostLowPoints = 3;

}  // namespace

// At least the rounding of x.point for any arm, and of the point itself.
double Guard::dot_error(const Vector& point) {
  return 4 * margin::dot(point.size()) * arms_->longest_row() *
         (point.norm() + margin::kLostLength);
}

// Lowers the bounds of all the arms in this arm's part.
void Guard::read_lows(Index arm, const Vector& point) {
  const RowsView& rows = arms_->part(arm).rows;
  values_.noalias() = rows * point;
  auto lows = lows_.segment(arms_->is_shared() ? 0 : arm, rows.rows()).array();
  lows = lows.min(values_.array() + dot_error(point));
}

Index Guard::highest_low() const {
  Index top = offered_.front();
  double highest = lows_[top];
  for (Index arm : offered_) {
    if (lows_[arm] > highest) highest = lows_[top = arm];
  }
  return top;
}

bool Guard::lower_the_lows(double own, bool by_pass) {
  for (Index tries = 0, last = -1;; ++tries) {
    const Index top = highest_low();
    if (passes(own, most_high_, lows_[top])) return true;
    if (top == last || tries == kMostLowPoints) return false;
    InnerPoints& points = *points_[arms_->is_shared() ? 0 : top];
    read_lows(last = top, points.toward(arms_->row(top), -1, by_pass));
  }
}

// Asks a set for its first brackets only if its space's own bound stands in the way.
void Guard::lower_the_highs(double own, double low) {
  double most = -kInfinity;
  for (const Offer::Part& part : arms_->parts()) {
    std::unique_ptr<LazyScores> scores;
    for (Index i = 0; i < part.rows.rows(); ++i) {
      double high = part.known->set().space().enclose(row_of(part.rows, i)).upper;
      if (!scores && !passes(own, high, low)) scores = part.known->brackets(part.rows);
      if (scores) high = std::min(high, scores->bracket(i).upper);
      most = std::max(most, high + margin::kAnyDot * std::abs(high));
    }
  }
  most_high_ = std::min(most_high_, most + arms_->tolerance());
}

bool Guard::find_points() {
  lows_.setConstant(arms_->size(), kInfinity);
  for (const Offer::Part& part : arms_->parts()) {
    InnerPoints* points = part.known->inner_points();
    if (!points) return points_.clear(), false;
    read_lows(Index(points_.size()), points->centre());
    points_.push_back(points);
  }
  const double radius = arms_->part(0).known->set().space().radius();
  most_high_ = radius * arms_->longest_row() * (1 + margin::kAnyDot) + arms_->tolerance();
  return true;
}

bool Guard::points_keep(Index arm) {
  if (points_.empty() && !find_points()) return false;
  const VectorView x = arms_->row(arm);
  InnerPoints& points = *points_[arms_->is_shared() ? 0 : arm];
  double own = -kInfinity;
  for (bool by_pass : {false, true}) {
    const Vector& point = points.toward(x, 1, by_pass);
    own = std::max(own, x.dot(point) - dot_error(point));
    if (lower_the_lows(own, by_pass)) return true;
    // An outer ellipsoid for each action costs more than a pass over one action's rows.
    if (by_pass == (arms_->is_shared() && is_bounded_)) continue;
    const double low = lows_[highest_low()];
    lower_the_highs(own, low);
    if (passes(own, most_high_, low)) return true;
  }
  return false;
}

}  // namespace anyglm
