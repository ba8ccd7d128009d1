#include "anyglm/policies/farthest_point.hpp"

#include <deque>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/likelihood/concordance.hpp"
#include "anyglm/linalg/symmetric_eigen.hpp"
#include "anyglm/policies/sphere_model.hpp"

namespace anyglm {
namespace {

constexpr int kMaxPasses = 3000;
constexpr int kMaxCaps = 200'000;
constexpr int kMaxClimbingSteps = 40;

Vector direction_of(const Vector& theta) {
  return theta.isZero(0) ? Vector::Unit(theta.size(), 0) : theta.stableNormalized();
}

// A square on a face of the cube [-1, 1]^d, which stands for the directions through it.
struct Patch {
  Eigen::Vector3d centre;
  int axis;  // that the face is normal to
  double half;

  // Bit j of `signs` gives the side along the face's own axis j.
  Eigen::Vector3d moved(int signs, double distance, int dim) const {
    Eigen::Vector3d point = centre;
    for (int j = 0; j + 1 < dim; ++j) {
      point[(axis + 1 + j) % dim] += (signs >> j & 1) ? distance : -distance;
    }
    return point;
  }

  void enclose(double norm, int dim, Cap& cap) const {
    const Eigen::Vector3d middle = centre.normalized();
    double chord = 0;
    for (int signs = 0; signs < 1 << (dim - 1); ++signs) {
      chord = std::max(chord, (moved(signs, half, dim).normalized() - middle).norm());
    }
    cap.centre.resize(dim);
    for (int j = 0; j < dim; ++j) cap.centre[j] = norm * middle[j];
    cap.radius = norm * (chord + 16 * kEpsilon);
  }
};

class FarthestSearch {
 public:
  FarthestSearch(const Region& region, const Vector& start, double tolerance)
      : region_(region),
        dim_(start.size()),
        set_{region.level, region.centre.theta, region.centre.loss_bracket().upper},
        tolerance_(tolerance),
        bend_(region.likelihood && region.likelihood->largest_norm() > 0
                  ? region.likelihood->concordance() * region.likelihood->largest_norm()
                  : 0),
        point_(dim_),
        best_(start),
        norm_(start.norm()) {}

  Farthest run(bool bounded) {
    if (reached_ball()) return {best_, region_.radius};
    SphereModel top = expand(best_);
    if (top.valid()) top = climb(std::move(top), 2);
    bool cleared = reached_ball() || (top.valid() && clears_sphere(top));
    if (!cleared && dim_ <= kMaxCertifiedDim) {
      cleared = clear_by_caps();
    } else if (!cleared) {
      climb_from_other_sides();
    }
    if (cleared || reached_ball()) return {best_, std::min(target(), region_.radius)};
    return {best_, bounded && bend_ > 0 ? outer_bound() : region_.radius};
  }

 private:
  double tolerance() const { return std::max(tolerance_, 1e-11 * norm_); }
  double target() const { return norm_ + tolerance(); }
  bool reached_ball() const { return target() >= region_.radius; }
  double aim(const SphereModel& model) const { return set_.level.lower - 2 * model.loss_error(); }
  double exit(SphereModel& model, const Vector& direction) const {
    return std::min(model.exit(direction, aim(model)), region_.radius * (1 - 4 * kEpsilon));
  }

  double stiffness(double reach) const {
    return bend_ == 0 ? 1 : bend_ == kInfinity ? 0 : 2 * remainder_factor(-bend_ * reach);
  }

  // One pass over the rows. The point, pulled towards the centre until it is surely in the region,
  // is a candidate.
  SphereModel expand(const Vector& theta) {
    ++passes_;
    double gradient_error = 0;
    if (const Likelihood* likelihood = region_.likelihood) {
      point_.move_to(theta);
      likelihood->catch_up(point_);
      gradient_error = point_.gradient_error * likelihood->column_scales().norm();
    } else {
      point_ = region_.centre;
      const Vector step = theta - point_.theta;
      const Vector change = point_.hessian.lazyProduct(step);
      const Vector size =
          point_.hessian.cwiseAbs().lazyProduct(step.cwiseAbs()) + point_.gradient.cwiseAbs();
      const double rounding = kEpsilon * double(dim_ + 2);
      point_.loss += step.dot(point_.gradient + change / 2);
      point_.loss_error += rounding * (std::abs(point_.loss) + size.dot(step.cwiseAbs()));
      point_.gradient += change;
      point_.theta = theta;
      gradient_error = rounding * size.norm();
    }
    SphereModel model(point_, gradient_error);
    if (!model.valid()) return model;
    const Vector inside = pulled_in(model);
    if (inside.norm() > norm_) best_ = inside, norm_ = inside.norm();
    if (dim_ <= kMaxCertifiedDim) models_.push_back(model);
    return model;
  }

  Vector pulled_in(const SphereModel& model) const {
    const double share = std::max(0.0, set_.safe_share(model.loss_ceiling()));
    return model.theta() - (1 - share) * (model.theta() - set_.inner);
  }

  // Turns `direction`, by a chord of at most `trust`, to where the model's set reaches farthest.
  // The least point on a sphere gives a direction, and its exit the next sphere.
  double propose(SphereModel& model, double trust, double reach, Vector& direction) const {
    const Vector from = direction;
    double sphere = reach > 0 ? reach : model.theta().norm();
    for (int turn = 0; turn < 12 && sphere > 0 && sphere < kInfinity; ++turn) {
      const Vector turned = model.lowest_direction({sphere * from, sphere * trust});
      const double next = exit(model, turned), gain = next - reach;
      if (!(gain > 0)) break;
      direction = turned, sphere = reach = next;
      if (gain < tolerance() / 64) break;
    }
    return reach;
  }

  SphereModel climb(SphereModel model, double trust) {
    for (int steps = 0; steps < kMaxClimbingSteps && !reached_ball(); ++steps) {
      const Vector from = direction_of(model.theta());
      Vector direction = from;
      const double here = exit(model, from), there = propose(model, trust, here, direction);
      const double proven = pulled_in(model).norm(), hope = there - here;
      if (!(there > 0 && there < kInfinity)) break;
      if (std::abs(there - proven) < tolerance() / 4) break;
      if (steps > 0 && there + 2 * std::abs(there - proven) < norm_) break;  // a lower hill

      SphereModel next = expand(there * direction);
      const double gain = next.valid() ? exit(next, direction) - here : -kInfinity;
      const double turn = (direction - from).norm();
      const bool radial = hope < std::abs(here - proven) / 4;
      if (!radial) trust = gain < hope / 2 ? turn / 3 : std::min(2.0, std::max(trust, 2 * turn));
      if (next.valid() && (gain > 0 || radial)) {
        model = std::move(next);
      } else if (radial) {
        break;
      }
    }
    return model;
  }

  // The other hills lie mostly along the flattest axes.
  void climb_from_other_sides() {
    const SphereModel centre(region_.centre, 0);
    if (!centre.valid()) return;
    const Vector first = best_;
    for (Index j = 0; j < std::min<Index>(dim_, 3) && !reached_ball(); ++j) {
      const auto axis = centre.axes().col(j);
      const double along = axis.dot(first - set_.inner), extent = (first - set_.inner).norm();
      for (double side : {1.0, -1.0}) {
        if (side * along > 0.7 * extent || reached_ball()) continue;
        SphereModel model = expand(direction_of(set_.inner + side * extent * axis) *
                                   std::min(region_.radius, (set_.inner.norm() + norm_) / 2));
        if (model.valid()) climb(std::move(model), extent / norm_);
      }
    }
  }

  bool clears_sphere(SphereModel& model) const {
    const Cap all = {target() * direction_of(model.theta()), 2.001 * target()};
    return model.exceeds(all, stiffness(target() + model.theta().norm()), set_.level.upper);
  }

  // A longer point moves the sphere, and the sweep starts again with the models at hand.
  bool clear_by_caps() {
    const int dim = int(dim_);
    std::vector<Patch> patches;
    Cap cap;
    double swept = -1;
    for (int caps = 0; caps < kMaxCaps && passes_ < kMaxPasses && !reached_ball(); ++caps) {
      if (norm_ > swept) {
        swept = norm_ + tolerance() / 2;
        sphere_ = target();
        patches.clear();
        for (int face = 0; face < 2 * dim; ++face) {
          patches.push_back({Eigen::Vector3d::Unit(face / 2) * (face % 2 ? -1 : 1), face / 2, 1});
        }
      }
      if (patches.empty()) return true;
      const Patch patch = patches.back();
      patches.pop_back();
      patch.enclose(sphere_, dim, cap);
      if (clear(cap)) continue;
      if (patch.half < 1e-9) return false;  // rounding hides the difference
      for (int signs = 0; signs < 1 << (dim - 1); ++signs) {
        patches.push_back({patch.moved(signs, patch.half / 2, dim), patch.axis, patch.half / 2});
      }
    }
    return reached_ball();
  }

  // Tries the nearest model, and makes a new one if that looks cheaper than smaller caps.
  bool clear(const Cap& cap) {
    poll_interrupt(2000 + 10 * Index(models_.size()));
    const double level = set_.level.upper;
    SphereModel* nearest = nullptr;
    double distance = kInfinity;
    for (SphereModel& model : models_) {
      const double squared = (model.theta() - cap.centre).squaredNorm();
      if (squared < distance) distance = squared, nearest = &model;
    }
    distance = std::sqrt(distance);
    if (nearest) {
      if (nearest->exceeds(cap, stiffness(distance + cap.radius), level)) return true;
      const bool far = distance > 3 * cap.radius;
      if (!far && (distance < cap.radius / 8 || bend_ == kInfinity ||
                   !nearest->exceeds(cap, stiffness(cap.radius), level))) {
        return false;
      }
    }
    SphereModel model = expand(cap.centre);
    if (!model.valid()) return false;
    if (model.exceeds(cap, stiffness(cap.radius), level)) return true;
    const bool faithful = bend_ == kInfinity || bend_ * cap.radius < 1;
    if (model.loss_ceiling() < level || (faithful && !model.exceeds(cap, 1, level))) {
      climb(std::move(model), std::min(2.0, cap.radius / sphere_));
    }
    return false;
  }

  // The region lies in an ellipsoid whose curvature is the least within reach of the centre. A
  // smaller ellipsoid shortens the reach, which raises the curvature.
  double outer_bound() const {
    const Expansion<kAnyDim>& centre = region_.centre;
    const Likelihood& likelihood = *region_.likelihood;
    double reach = region_.radius + centre.theta.norm();
    const double level = set_.level.upper + centre.loss_error +
                         centre.gradient_error * likelihood.column_scales().norm() * reach;
    const double slope = centre.gradient.norm(), depth = std::max(0.0, level - centre.loss);
    Expansion<kAnyDim> outer = centre;
    outer.loss_error = 0;
    Vector values;
    Matrix vectors;
    for (int pass = 0; pass < 8; ++pass) {
      likelihood.curvature_floor(centre.theta.data(), centre.hessian.data(),
                                 {region_.radius, reach}, outer.hessian.data());
      outer.hessian.diagonal() *= 1 - centre.hessian_error - 1e-11;
      if (!decompose_symmetric(outer.hessian, values, vectors)) return region_.radius;
      const double least = values[0] - 1e-12 * values[dim_ - 1];
      if (!(least > 0)) return region_.radius;
      const double extent = (slope + std::sqrt(square(slope) + 2 * least * depth)) / least;
      if (!(extent < 0.99 * reach)) break;
      reach = extent;
    }
    const Region ellipsoid = {nullptr, outer, {level, level}, region_.radius};
    return std::max(norm_, find_farthest(ellipsoid, centre.theta, tolerance_, false).ceiling);
  }

  const Region& region_;
  Index dim_;
  Sublevel<kAnyDim> set_;
  double tolerance_;
  double bend_;  // R X
  Expansion<kAnyDim> point_;
  std::deque<SphereModel> models_;
  int passes_ = 0;
  Vector best_;
  double norm_, sphere_ = 0;
};

}  // namespace

Farthest find_farthest(const Region& region, const Vector& start, double tolerance, bool bounded) {
  return FarthestSearch(region, start, tolerance).run(bounded);
}

}  // namespace anyglm
