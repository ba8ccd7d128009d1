// A rival that keeps no rows, only a vector, a matrix A and a running total. It scores an arm by
// x.centre + radius sqrt(x' A^-1 x).
#pragma once

#include "anyglm/baselines/baselines.hpp"
#include "anyglm/baselines/metric.hpp"

namespace anyglm {

class RecursiveRival : public EllipsoidalRival {
 public:
  // A starts as ridge I.
  RecursiveRival(FamilyPtr family, SpacePtr space, double delta, double ridge);

  void scores(const RowsView& arms, double* out) override;
  void update(const Batch& batch) override;
  std::optional<bool> covers(const VectorView& theta) override;
  Ellipsoid ellipsoid() override;
  void archive(Archive& archive) override;

 protected:
  struct State {
    Vector vector;
    Matrix matrix;
    double total;
  };

  // Refuses checked rows that the rival has no form for.
  virtual void require(const Batch&) const {}
  // Takes in one row. It may use the metric as a workspace.
  virtual void step(State& state, const VectorView& x, double w, double r, Metric& metric) = 0;
  // For these two the metric is that of A.
  virtual double radius(const State& state, const Metric& metric) const = 0;
  virtual const Vector& centre(const State& state, Metric&) const { return state.vector; }

  const double log_inverse_delta_, ridge_;

 private:
  void refresh();

  State state_, next_;
  Metric metric_;
  Vector centre_;
  double radius_ = 0;
  bool fresh_ = false;  // whether the three above belong to the state
};

}  // namespace anyglm
