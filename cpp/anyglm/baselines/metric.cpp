#include "anyglm/baselines/metric.hpp"

#include "anyglm/common/interrupt.hpp"

namespace anyglm {

Metric::Metric(Index dim)
    : matrix_(dim, dim),
      system_(dim),
      shifted_(dim),
      solver_(dim),
      step_(dim),
      origin_(Vector::Zero(dim)),
      gradient_(dim),
      input_(dim),
      image_(dim) {}

void Metric::reset(const Matrix& matrix, double ridge) {
  poll_interrupt(100 + matrix.size() * matrix.rows());
  matrix_ = matrix;
  matrix_.diagonal().array() += ridge;
  system_.reset(matrix_);
  system_.shift(0);
}

void Metric::project(const Space& ball, Vector& point) {
  if (point.squaredNorm() <= square(ball.radius())) return;
  for (Index j = 0; j < point.size(); ++j) gradient_[j] = -matrix_.col(j).dot(point);
  shifted_.reset(matrix_);
  step_.forget();
  solver_.minimize(shifted_, {origin_, gradient_, ball.radius(), 1e-14}, step_);
  point = step_.step;
  ball.pull_inside(point);
}

}  // namespace anyglm
