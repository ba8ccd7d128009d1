// The two problems on a quadratic model q(D) = grad.D + D'HD / 2 in the ball ||theta0 + D|| <= S:
// minimise q, and maximise x.D subject to q <= slack. Adding tau (||theta||^2 - S^2) / 2 to q gives
// each a closed form; what is left is the scalar equation ||theta(tau)|| = S.
#pragma once

#include <algorithm>
#include <cmath>

#include "anyglm/subproblem/model_step.hpp"

namespace anyglm {

template <int D>
class BallSolver {
 public:
  struct Model {
    const Vec<D>& theta;
    const Vec<D>& gradient;
    double radius;
    double accuracy;  // of ||theta|| / S
  };

  explicit BallSolver(Index dim) : tilted_(dim), point_(dim), along_(dim), image_(dim) {}

  template <class System>
  void minimize(System& system, const Model& model, ModelStep<D>& out) {
    out.weight = 1, out.pull = 0;
    double tau = out.tau;
    Progress progress;
    for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
      system.shift(out.tau = tau);
      tilted_ = -model.gradient - tau * model.theta;
      system.solve(tilted_, out.step);
      point_ = model.theta + out.step;
      const double norm = point_.norm(), error = norm / model.radius - 1;
      if ((tau == 0 && error <= 0) || progress.settled(error, model.accuracy)) return;
      if (!std::isfinite(norm)) {
        tau += model.gradient.cwiseAbs().maxCoeff() / model.radius;
        continue;
      }
      // Newton's method on 1 / ||theta||, which is concave in tau (More and Sorensen, 1983).
      point_ /= norm;
      system.solve(point_, image_);
      tau = norm > 0 ? std::max(0.0, tau + error / point_.dot(image_)) : 0;
    }
  }

  // False if no point satisfies the model. Whatever tau it stops at, x.step bounds the optimum from
  // above; it stops early once that bound is below `enough`.
  template <class System>
  bool maximize(System& system, const Model& model, const Vec<D>& x, double slack,
                ModelStep<D>& out, double enough = -kInfinity) {
    const double length = x.norm(), squared_radius = square(model.radius);
    out.step = model.radius / length * x - model.theta;
    if (model.gradient.dot(out.step) + system.curvature(out.step) / 2 <= slack) {
      out.weight = 0, out.pull = model.radius / length, out.tau = 1;
      return true;
    }
    double tau = out.weight == 0 ? 0 : out.tau;
    out.weight = 1;
    const double room = squared_radius - model.theta.squaredNorm();
    double low = -1, high = kInfinity;
    Progress progress;
    for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
      system.shift(out.tau = tau);
      system.solve(x, along_);
      const double spread = x.dot(along_);
      if (!solve_ellipsoid(system, model, x, spread, slack + tau * room / 2, out)) return false;
      point_ = model.theta + out.step;
      const double squared_norm = point_.squaredNorm(), excess = squared_norm - squared_radius;
      const double error = excess / (2 * squared_radius);
      if ((tau == 0 && error <= 0) || progress.settled(error, model.accuracy)) break;
      if (x.dot(out.step) < enough) break;
      (excess <= 0 ? high : low) = tau;
      if (high - low <= 4 * kEpsilon * low) break;

      // Newton's method on 1 / ||theta||^2, kept inside the bracket.
      system.solve(point_, image_);
      const double overlap = along_.dot(point_);
      const double pull_rate = (overlap - excess / (2 * out.pull)) / spread;
      const double rate = 2 * (pull_rate * overlap - point_.dot(image_));
      tau -= excess * squared_norm / (rate * squared_radius);
      if (rate < 0 && tau > std::max(low, 0.0) && tau < high) continue;
      if (low < 0) {
        tau = 0;
      } else if (high == kInfinity) {
        tau = 8 * low +
              1e-9 * (std::abs(slack) + model.gradient.norm() * model.radius) / squared_radius;
      } else {
        tau = low > 0 ? std::sqrt(low) * std::sqrt(high) : high / 16;
      }
    }
    return true;
  }

 private:
  static constexpr int kMaxIterations = 80;

  // Close enough, or so close that rounding has stopped the progress.
  struct Progress {
    double best = kInfinity;
    int idle = 0;

    bool settled(double error, double accuracy) {
      const double size = std::abs(error);
      idle = size > best / 2 ? idle + 1 : 0;
      best = std::min(best, size);
      return size <= accuracy || idle > (size < 1e-11 ? 0 : size < 1e-6 ? 3 : 25);
    }
  };

  // The maximiser is -B^-1 g + pull B^-1 x. Where the loss is nearly linear those two terms are
  // huge and cancel, so the part of g along x is taken out first.
  template <class System>
  bool solve_ellipsoid(const System& system, const Model& model, const Vec<D>& x, double spread,
                       double slack, ModelStep<D>& out) {
    tilted_ = model.gradient + out.tau * model.theta;
    const double parallel = tilted_.dot(along_) / spread;
    tilted_ -= parallel * x;
    system.solve(tilted_, image_);
    image_ -= x.dot(image_) / spread * along_;
    const double gain = (2 * slack + tilted_.dot(image_)) / spread;
    if (!(square(parallel) + gain > 0)) return false;
    out.pull = std::sqrt(square(parallel) + gain);
    const double advance = parallel > 0 ? gain / (out.pull + parallel) : out.pull - parallel;
    out.step = advance * along_ - image_;
    return true;
  }

  Vec<D> tilted_, point_, along_, image_;
};

}  // namespace anyglm
