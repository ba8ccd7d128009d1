// What one expansion point says about the loss over the space: the solutions of the problems on its
// quadratic model, and certified bounds on the true problems. Every bound holds for any
// multipliers, so a poor solution of the model can only make it wide.
#pragma once

#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/linalg/shifted_system.hpp"
#include "anyglm/solve/tuning.hpp"
#include "anyglm/spaces/space.hpp"
#include "anyglm/subproblem/ball_solver.hpp"
#include "anyglm/subproblem/face_solver.hpp"

namespace anyglm {

// How hard a model works for a narrow bound. Its bounds are valid at any effort.
struct Effort {
  double accuracy;         // of ||theta|| = S in a model's solution
  bool tries_every_bound;  // or stops at the first whose rounding is small

  // The attached Hessians only bound the true one: from below for `support_ceiling`, and from above
  // for the upper end of `loss_at`. Nothing else is then valid.
  bool hessian_is_bound = false;

  static Effort from_bounds() { return {tuning::model::kFullAccuracy, false, true}; }
  static Effort full() { return {tuning::model::kFullAccuracy, true}; }
  static Effort quick(double accuracy) { return {accuracy, false}; }
};

template <int D>
class LocalModel {
 public:
  // `likelihood` gives the rows' scales and R. If it is null, the function is exactly quadratic.
  LocalModel(const Space& space, const Likelihood* likelihood, Effort effort = Effort::full());

  const Space& space() const { return space_; }
  const Expansion<D>& at() const { return *at_; }

  // `point` must be finite, in the space, and unchanged while it is attached.
  void attach(const Expansion<D>& point);

  void add_damping(double share) { system_.add_damping(share); }

  void minimize(ModelStep<D>& out);
  // Maximises x.theta subject to model <= level. False if the model has no such point.
  bool maximize(const Vec<D>& x, double level, ModelStep<D>& out);

  // Where a step leads, pulled inside the space.
  void destination(const ModelStep<D>& step, Vec<D>& theta) const {
    theta = at_->theta + step.step;
    space_.pull_inside(theta);
  }

  // The model's decrease along a step.
  double decrease(const Vec<D>& step) const {
    return -at_->gradient.dot(step) - system_.curvature(step) / 2;
  }

  // rho = R max_s |x_s.step|, or a bound on it.
  double rho(const Vec<D>& step) const;

  // Contains L(theta).
  Bracket loss_at(const Vec<D>& theta);

  // At most the least loss over the space, given the multipliers of `minimize`.
  double least_loss_floor(const ModelStep<D>& step) { return lagrangian_floor(step, nullptr); }

  // At least max {x.theta : L(theta) <= level, theta in the space}, given those of `maximize`.
  double support_ceiling(const Vec<D>& x, double level, const ModelStep<D>& step);

  // How far the MLE can be from `theta`, the destination of `minimize`.
  struct Distance {
    double in_hessian_norm = kInfinity;
    double rho = kInfinity;            // between the attached point and the MLE
    double inverse_trace = kInfinity;  // at least the trace of H^-1
  };
  Distance distance_to_mle(const ModelStep<D>& step, const Vec<D>& theta);

 private:
  // Bounds on B^-1, for B = H + tau I with the true Hessian H.
  struct InverseBounds {
    double inflation = kInfinity;  // B^-1 <= inflation times the factored system's inverse
    double column_norm = 0;        // ||x||_(B^-1) for any |x_j| <= column j's scale
    double row_norm = 0;           // max_s ||x_s||_(B^-1)
    double trace = 0;
  };
  InverseBounds inverse_bounds(double tau);
  double add_faces(const ModelStep<D>& step, const Vec<D>& theta, Vec<D>& force) const;
  double lagrangian_floor(const ModelStep<D>& step, const Vec<D>* x);
  // Three bounds on how far the Lagrangian falls below its value at the attached point, where its
  // gradient, but for the ball's term, is `force`.
  struct Drop {
    double value, error;  // the value includes the error
  };
  Drop tangent_drop(const ModelStep<D>& step, const Vec<D>* x, const Vec<D>& force,
                    double before_faces) const;
  Drop conjugate_drop(const Vec<D>& step, double rho, const Vec<D>& force, double error);
  double curved_drop(const Vec<D>& force, double tau);
  FaceModel face_model();

  const Space& space_;
  const Likelihood* likelihood_;
  Effort effort_;
  const Expansion<D>* at_ = nullptr;
  DenseSystem<D> system_;
  BallSolver<D> ball_;
  Vec<D> scratch_, work_, image_;  // no call leaves anything in them for another
  Matrix damped_;                  // for spaces with faces
};

}  // namespace anyglm
