// A rival that keeps no rows, only a vector, the matrix A of its ellipsoid, and some running sums.
#pragma once

#include "anyglm/baselines/baselines.hpp"
#include "anyglm/baselines/metric.hpp"

namespace anyglm {

class RecursiveRival : public EllipsoidalRival {
 public:
  struct Constants {
    // A rival that is named here needs a ball, ||x|| <= 1 and exposure 1.
    const char* name;
    double delta;
    double ridge;          // A starts as ridge I
    bool on_mean = false;  // the radius is the bonus on the mean
    Index sums = 0;        // how many the state has, beside its total
  };

  RecursiveRival(FamilyPtr family, SpacePtr space, const Constants& constants);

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
    Vector sums;
  };

  // Takes in one row. It may use the metric as a workspace.
  virtual void step(State& state, const VectorView& x, double w, double r, Metric& metric) = 0;
  // For these two the metric is that of A.
  virtual double radius(const State& state, const Vector& centre, const Metric& metric) const = 0;
  virtual const Vector& centre(const State& state, Metric&) const { return state.vector; }

  std::optional<double> bonus_on_mean() override;
  // log det(A / ridge)
  double gain(const Metric& metric) const {
    return std::max(0.0, metric.log_determinant() - double(dim()) * std::log(ridge_));
  }

  const double log_inverse_delta_, ridge_;
  const bool on_mean_;

  // Makes the three below those of the state.
  void refresh();
  Metric metric_;
  Vector centre_;
  double radius_ = 0;

 private:
  const char* name_;
  State state_, next_;
  bool fresh_ = false;
};

}  // namespace anyglm
