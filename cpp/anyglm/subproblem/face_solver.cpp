#include "anyglm/subproblem/face_solver.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/linalg/shifted_system.hpp"
#include "anyglm/subproblem/ball_solver.hpp"
#include "anyglm/subproblem/face_frame.hpp"

namespace anyglm {
namespace {

class FaceWalk {
 public:
  // Starts at the model's own point, on those of the guessed faces that it lies on.
  FaceWalk(const FaceModel& model, ModelStep<kAnyDim>& out)
      : model_(model),
        normals_(model.space.normals()),
        dim_(normals_.cols()),
        out_(out),
        frame_(model.space, model.hessian) {
    out.step.setZero();
    point_ = model.theta, slope_ = model.gradient;
    const auto left_behind = [&](Index face) {
      return room(face, model.theta) > 1e-12 * model.space.radius();
    };
    out.faces.erase(std::remove_if(out.faces.begin(), out.faces.end(), left_behind),
                    out.faces.end());
    rebuild_frame();
  }

  double model_value() const { return out_.step.dot(model_.gradient + slope_) / 2; }

  // Minimises q if x is null; otherwise maximises x.D subject to q <= slack. With `must_finish`
  // false, it gives up and returns false where the present face has no such point, or one that
  // another face cuts off: that is how a start with q slightly above the slack is tried.
  bool run(const Vector* x, double slack, bool must_finish = true) {
    releases_.assign(normals_.rows(), 0);
    const Index limit = 10 * (dim_ + normals_.rows()) + 50;
    for (Index iteration = 0; iteration < limit; ++iteration) {
      poll_interrupt(dim_ * dim_ * dim_ + normals_.size());
      if (!aim(x, slack) && !must_finish) return false;
      const auto [share, blocker] = first_blocker();
      if (blocker >= 0 && !must_finish) return false;
      must_finish = true;
      out_.step += share * move_;
      point_ = model_.theta + out_.step;
      slope_.noalias() = model_.gradient + model_.hessian.lazyProduct(out_.step);
      if (blocker >= 0) {
        add_face(blocker);
      } else if (!release_face(x, iteration > limit / 2)) {
        return true;
      }
    }
    out_.nu.setZero(active());
    return true;
  }

 private:
  Index active() const { return Index(out_.faces.size()); }
  double room(Index face, const Vector& point) const {
    return model_.space.offsets()[face] - frame_.along_normal(face, point);
  }

  void add_face(Index face) {
    if (frame_.add(face)) out_.faces.push_back(face);
  }

  void rebuild_frame() {
    frame_.clear();
    std::size_t kept = 0;
    for (Index face : out_.faces) {
      if (frame_.add(face)) out_.faces[kept++] = face;
    }
    out_.faces.resize(kept);
  }

  // Sets `move_` to the way to the optimum on the present face.
  bool aim(const Vector* x, double slack) {
    frame_.grade();
    const Index free = frame_.size();
    const double room = slack - model_value();
    move_.setZero(dim_);
    Vector direction;
    if (x) direction = frame_.restrict(*x);
    // Where x.theta is constant on the face, the least q is the point most likely to be feasible.
    const bool level = x && direction.norm() <= 1e-14 * x->norm();
    ModelStep<kAnyDim> reduced(free);
    reduced.tau = out_.weight == 0 ? 0 : out_.tau;
    bool feasible = !x || room >= 0;
    if (free > 0) {
      const Vector theta = frame_.restrict(point_), gradient = frame_.restrict(slope_);
      const Matrix hessian = frame_.restrict(model_.hessian);
      const double outer = square(model_.space.solver_radius());
      const double radius = std::sqrt(std::max(outer - point_.squaredNorm(), 0.0) +
                                      theta.squaredNorm() + 1e-30 * outer);
      DenseSystem<kAnyDim> system(free);
      system.reset(hessian);
      BallSolver<kAnyDim> ball(free);
      const BallSolver<kAnyDim>::Model face = {theta, gradient, radius, 2 * kEpsilon};
      if (!x || level) {
        ball.minimize(system, face, reduced);
        feasible |= gradient.dot(reduced.step) + system.curvature(reduced.step) / 2 <= room;
      } else if (!(feasible = ball.maximize(system, face, direction, room, reduced))) {
        reduced.step.setZero();  // the face only touches the model's set, here
        reduced.pull = 0;
      }
      if (reduced.step.allFinite()) frame_.extend(reduced.step, move_);
    }
    out_.weight = level ? 0 : reduced.weight;
    out_.pull = level ? 1 : reduced.pull;
    out_.tau = level || free == 0 ? 0 : reduced.tau;
    return feasible;
  }

  std::pair<double, Index> first_blocker() const {
    const double negligible = 1e-12 * move_.norm();
    std::pair<double, Index> first = {1, -1};
    for (Index face = 0; face < normals_.rows(); ++face) {
      const double rate = frame_.along_normal(face, move_);
      if (rate <= (model_.space.is_box() ? 0 : negligible)) continue;
      const double share = std::max(0.0, room(face, point_)) / rate;
      if (share < first.first) first = {share, face};
    }
    return first;
  }

  // Solves for the multipliers and leaves a face that has a negative one, if any does.
  // Taking the lowest such face (Bland's rule) ends cycling at a degenerate corner.
  bool release_face(const Vector* x, bool lowest) {
    Vector force = -out_.tau * point_;
    if (x) force += out_.pull * *x;
    force -= out_.weight * slope_;
    frame_.decompose(out_.faces, force, out_.nu);
    const double negligible = active() > 0 ? 1e-13 * out_.nu.cwiseAbs().maxCoeff() : 0;
    Index worst = -1;
    for (Index k = 0; k < active(); ++k) {
      // A face that keeps coming back is being released on rounding noise alone.
      if (releases_[out_.faces[k]] >= 3) continue;
      if (!(out_.nu[k] < (model_.space.is_box() ? 0 : -negligible))) continue;
      if (worst < 0 || (lowest ? out_.faces[k] < out_.faces[worst] : out_.nu[k] < out_.nu[worst])) {
        worst = k;
      }
    }
    if (worst < 0) {
      out_.nu = out_.nu.cwiseMax(0.0);
      return false;
    }
    ++releases_[out_.faces[worst]];
    out_.faces.erase(out_.faces.begin() + worst);
    rebuild_frame();
    return true;
  }

  const FaceModel& model_;
  const RowMatrix& normals_;
  Index dim_;
  ModelStep<kAnyDim>& out_;
  FaceFrame frame_;
  Vector point_, slope_;  // where the step leads, and q's gradient there
  Vector move_;
  std::vector<int> releases_;  // of each face
};

}  // namespace

void minimize_on_faces(const FaceModel& model, ModelStep<kAnyDim>& out) {
  FaceWalk(model, out).run(nullptr, 0);
}

bool maximize_on_faces(const FaceModel& model, const Vector& x, double slack,
                       ModelStep<kAnyDim>& out) {
  FaceWalk walk(model, out);
  if (walk.run(&x, slack, slack >= 0)) return true;
  walk.run(nullptr, 0);
  return walk.model_value() < slack && walk.run(&x, slack);
}

}  // namespace anyglm
