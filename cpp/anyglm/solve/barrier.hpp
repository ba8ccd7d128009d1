// -x.theta / gap - log(U - L(theta)). Its minimiser is within `gap` of the largest x.theta in the
// set, and the path of minimisers cannot jam in a corner as Newton's method on the boundary can.
#pragma once

#include "anyglm/solve/descent.hpp"

namespace anyglm {

class Barrier final : public Objective<kAnyDim> {
 public:
  using Point = Expansion<kAnyDim>;

  // Values are measured from `origin`.
  Barrier(const Likelihood& likelihood, const Vector& x, const Vector& origin, double level)
      : likelihood_(likelihood), x_(x), origin_(origin), level_(level) {}

  // Moves `path` to the minimiser for this gap, and takes its steps from `budget`.
  void centre(double gap, Descent<kAnyDim>& descent, Point& path, Index& budget);

  // `point` becomes an expansion of the barrier; that of the loss is made on the way and not kept.
  void evaluate(Point& point) const override;
  bool follows_loss() const override { return false; }

 private:
  double slack_at(const Point& point) const;

  const Likelihood& likelihood_;
  const Vector &x_, &origin_;
  double level_;
  double gap_ = 1;
  double least_slack_ = 0;  // a step may not take the slack below this
};

}  // namespace anyglm
