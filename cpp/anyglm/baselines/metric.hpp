// The norms of a positive definite matrix A, and projection onto a ball in them.
#pragma once

#include "anyglm/linalg/shifted_system.hpp"
#include "anyglm/spaces/space.hpp"
#include "anyglm/subproblem/ball_solver.hpp"

namespace anyglm {

// matrix += weight x x', which stays exactly symmetric.
inline void add_outer_product(Matrix& matrix, const VectorView& x, double weight) {
  for (Index j = 0; j < x.size(); ++j) {
    for (Index i = 0; i < x.size(); ++i) matrix(i, j) += weight * (x[i] * x[j]);
  }
}

// Every answer is a function of the matrix alone, so a Metric is never archived.
class Metric {
 public:
  explicit Metric(Index dim);
  Metric(const Metric&) = delete;

  // Takes A = matrix + ridge I.
  void reset(const Matrix& matrix, double ridge = 0);
  const Matrix& matrix() const { return matrix_; }

  // A^-1 x, which lasts until the next call.
  const Vector& solve(const VectorView& x) {
    input_ = x;
    system_.solve(input_, image_);
    return image_;
  }
  // x' A^-1 x
  double leverage(const VectorView& x) { return std::max(0.0, x.dot(solve(x))); }
  // ||a - b||_A
  double distance(const VectorView& a, const Vector& b) {
    input_ = a - b;
    return std::sqrt(std::max(0.0, system_.curvature(input_)));
  }

  double log_determinant() const { return system_.log_determinant(); }
  const Vector& inverse_diagonal() { return system_.inverse_diagonal(); }
  // The inverse of A's lower Cholesky factor.
  void inverse_root(Matrix& root) { system_.inverse_root(root); }

  // Moves `point` to the point of the ball that is nearest in the norm of A.
  void project(const Space& ball, Vector& point);
  // The projection of point - size A^-1 x, which is a step of mirror descent.
  void descend(const Space& ball, Vector& point, const VectorView& x, double size) {
    point -= size * solve(x);
    project(ball, point);
  }

 private:
  Matrix matrix_;
  DenseSystem<kAnyDim> system_, shifted_;
  BallSolver<kAnyDim> solver_;
  ModelStep<kAnyDim> step_;
  Vector origin_, gradient_, input_, image_;
};

}  // namespace anyglm
