// Damped Newton steps on a smooth convex function over the space. Each step minimises the quadratic
// model over the space; a line search makes up for where the model is wrong.
#pragma once

#include "anyglm/solve/local_model.hpp"

namespace anyglm {

template <int D>
class Objective {
 public:
  virtual ~Objective() = default;

  // Makes `point` an expansion of this function at its parameter, to the order that it asks for.
  // Unless the function is the plain loss, the point forgets its rows.
  virtual void evaluate(Expansion<D>& point) const = 0;

  // Whether the model's rho bounds the change of this function's Hessian, as it does the loss's.
  virtual bool follows_loss() const { return true; }
};

// L(theta) + ridge ||theta||^2 / 2.
template <int D>
class PenalizedLoss final : public Objective<D> {
 public:
  explicit PenalizedLoss(const Likelihood& likelihood, double ridge = 0)
      : likelihood_(likelihood), ridge_(ridge) {}

  void evaluate(Expansion<D>& point) const override {
    likelihood_.catch_up(point);
    if (ridge_ == 0) return;
    point.forget_rows();
    point.loss += ridge_ * point.theta.squaredNorm() / 2;
    point.loss_error += kEpsilon * std::abs(point.loss);
    point.gradient += ridge_ * point.theta;
    if (point.order == Order::kHessian) point.hessian.diagonal().array() += ridge_;
  }

 private:
  const Likelihood& likelihood_;
  double ridge_;
};

template <int D>
class Descent {
 public:
  Descent(const Space& space, const Likelihood& likelihood, Effort effort = Effort::full());

  // Solves the model at an evaluated, finite point. Returns the decrease that the model expects.
  double propose(const Expansion<D>& point);

  // Moves the point of the last proposal, and evaluates it. False if no step lowers the objective.
  bool advance(const Objective<D>& objective, Expansion<D>& point);

  // Evaluates the point and moves it until the expected decrease is at most `enough`.
  void run(const Objective<D>& objective, Expansion<D>& point, double enough, int max_steps);

  LocalModel<D>& model() { return model_; }
  const ModelStep<D>& step() const { return step_; }
  const Vec<D>& target() const { return target_; }        // where the proposal leads
  const Vec<D>& direction() const { return direction_; }  // target - point

 private:
  struct Sample {
    double length, value, slope;
  };
  Sample sample(const Objective<D>& objective, const Expansion<D>& from, double length,
                Order order);
  Sample extend(const Objective<D>& objective, const Expansion<D>& from, Sample best);
  Sample backtrack(const Objective<D>& objective, const Expansion<D>& from, Sample low, Sample high,
                   double rho);

  LocalModel<D> model_;
  ModelStep<D> step_;
  Vec<D> target_, direction_;
  Expansion<D> trial_, probe_;  // with and without a Hessian
};

}  // namespace anyglm
