#include "anyglm/policies/arm_search.hpp"

#include <array>
#include <map>
#include <queue>

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/random.hpp"
#include "anyglm/lazy/race.hpp"

namespace anyglm {
namespace {

constexpr int kMaxAlternations = 100;
constexpr std::size_t kMaxDirections = 50'000;
constexpr int kRandomStarts = 8;
constexpr Index kSearchesPerDoubling = 64;

// The same starts at every call, so that the result depends on the rows alone.
Vector fixed_normals(Index dim, int start) {
  Vector normals(dim);
  Random(std::uint64_t(start)).fill_normal(normals.data(), dim);
  return normals;
}

// The least and greatest value of each coordinate over the set, as two columns.
Matrix coordinate_ranges(SupportFunction& score, Index dim) {
  Matrix ranges(dim, 2);
  for (Index j = 0; j < dim; ++j) {
    const Vector up = Vector::Unit(dim, j), down = -up;
    ranges.row(j) << -score.maximize(view(down)).value.upper, score.maximize(view(up)).value.upper;
  }
  return ranges;
}

// The longest point of the set, from solves in single directions alone.
class DirectionSearch {
 public:
  DirectionSearch(SupportFunction& score, Farthest known, double tolerance)
      : score_(score), best_(std::move(known)), dim_(best_.theta.size()), tolerance_(tolerance) {}

  Farthest run(bool bounded) {
    if (!best_.theta.isZero(0)) alternate(best_.theta);
    if (dim_ <= kMaxCertifiedDim) {
      if (!done()) branch_and_bound();
      return best_;
    }
    climb_from_several();
    if (bounded && !done()) {
      const Vector corner = coordinate_ranges(score_, dim_).cwiseAbs().rowwise().maxCoeff();
      best_.ceiling = std::min(best_.ceiling, corner.norm() * (1 + 1e-13));
    }
    return best_;
  }

 private:
  struct Vertex {
    Eigen::Vector3d direction;
    Bracket score;
  };

  // The directions between d vertices.
  struct Cone {
    std::array<int, 3> vertices;
    double ceiling;
    bool operator<(const Cone& other) const { return ceiling < other.ceiling; }
  };

  double target() const { return best_.theta.norm() * (1 + 1e-11) + tolerance_; }
  bool done() const { return best_.ceiling <= target(); }

  Maximum solve(const Vector& direction) {
    poll_interrupt(10'000);
    Maximum found = score_.maximize(view(direction));
    if (found.theta.norm() > best_.theta.norm()) best_.theta = found.theta;
    return found;
  }

  // The best theta for an arm, then the best arm for that theta.
  void alternate(Vector theta) {
    double norm = 0;
    for (int steps = 0; steps < kMaxAlternations && !done() && !theta.isZero(0); ++steps) {
      theta = solve(theta.stableNormalized()).theta;
      const double gain = theta.norm() - norm;
      norm = theta.norm();
      if (gain < tolerance_ / 16 || norm + kMaxAlternations * gain < best_.theta.norm()) return;
    }
  }

  // A space's corners are all hills. Its middle points to a box's farthest, and a changed sign to
  // a neighbour of the best so far.
  void climb_from_several() {
    if (const Space* space = score_.space()) alternate(space->interior());
    for (int start = 0; start < kRandomStarts; ++start) {
      alternate((start % 2 ? -1 : 1) * fixed_normals(dim_, start / 2));
    }
    for (Index j = 0; j < dim_; ++j) {
      Vector mirrored = best_.theta;
      mirrored[j] = -std::copysign(mirrored.cwiseAbs().mean(), mirrored[j]);
      alternate(mirrored);
    }
  }

  int add_vertex(const Eigen::Vector3d& direction) {
    vertices_.push_back({direction, solve(VectorView(direction.data(), dim_)).value});
    return int(vertices_.size()) - 1;
  }

  // The largest w.x over unit x in the cone, where w.v_i = h(v_i). It lies inside one face of the
  // cone, and is there the norm of w's projection. Differences of the vertices keep the digits.
  double ceiling(const std::array<int, 3>& cone) const {
    double most = -kInfinity;
    for (int face = 1; face < 1 << dim_; ++face) {
      Eigen::Matrix3d basis, factor;
      Eigen::Vector3d weights = Eigen::Vector3d::Zero();
      const Vertex* first = nullptr;
      int size = 0;
      for (int i = 0; i < dim_; ++i) {
        if (!(face >> i & 1)) continue;
        const Vertex& vertex = vertices_[cone[i]];
        Eigen::Vector3d rest = vertex.direction;
        double value = vertex.score.upper;
        if (first) rest -= first->direction, value -= first->score.upper;
        if (!first) first = &vertex;
        for (int j = 0; j < size; ++j) {
          factor(j, size) = basis.col(j).dot(rest);
          rest -= factor(j, size) * basis.col(j);
          value -= factor(j, size) * weights[j];
        }
        factor(size, size) = rest.norm();
        basis.col(size) = rest / factor(size, size);
        weights[size] = value / factor(size, size);
        ++size;
      }
      const double norm = size == 1 ? weights[0] : weights.norm();
      for (int j = size - 1; j >= 0; --j) {
        for (int k = j + 1; k < size; ++k) weights[j] -= factor(j, k) * weights[k];
        weights[j] /= factor(j, j);
      }
      for (int j = 1; j < size; ++j) weights[0] -= weights[j];
      if (size == 1 || !(weights.minCoeff() < -1e-7 * norm)) most = std::max(most, norm);
    }
    return most + 1e-12 * std::abs(most);
  }

  // Halves the longest edge of the most promising cone, starting from the orthants.
  void branch_and_bound() {
    std::priority_queue<Cone> cones;
    const auto add_cone = [&](const std::array<int, 3>& cone) {
      cones.push({cone, ceiling(cone)});
    };
    for (int i = 0; i < 2 * dim_; ++i) add_vertex(Eigen::Vector3d::Unit(i / 2) * (i % 2 ? -1 : 1));
    for (int signs = 0; signs < 1 << dim_; ++signs) {
      add_cone({signs & 1, 2 + (signs >> 1 & 1), 4 + (signs >> 2 & 1)});
    }
    std::map<std::pair<int, int>, int> midpoints;
    while (true) {
      const Cone cone = cones.top();
      best_.ceiling = std::min(best_.ceiling, cone.ceiling);
      if (done() || dim_ == 1 || vertices_.size() >= kMaxDirections) return;
      int a = 0, b = 1;
      double longest = 0, doubt = 0;
      for (int i = 0; i < dim_; ++i) {
        const int j = (i + 1) % int(dim_);
        const Vertex& vertex = vertices_[cone.vertices[i]];
        const double length = (vertex.direction - vertices_[cone.vertices[j]].direction).norm();
        if (length > longest) longest = length, a = i, b = j;
        doubt = std::max(doubt, vertex.score.width());
      }
      // What is left of the gap is the solves' own.
      if (longest < 1e-6 || cone.ceiling - doubt <= target() - tolerance_ / 2) return;
      cones.pop();
      const int from = cone.vertices[a], to = cone.vertices[b];
      const auto [midpoint, is_new] = midpoints.try_emplace(std::minmax(from, to));
      if (is_new) {
        midpoint->second =
            add_vertex((vertices_[from].direction + vertices_[to].direction).normalized());
      }
      for (int replaced : {a, b}) {
        std::array<int, 3> half = cone.vertices;
        half[replaced] = midpoint->second;
        add_cone(half);
      }
    }
  }

  SupportFunction& score_;
  Farthest best_;
  Index dim_;
  double tolerance_;
  std::vector<Vertex> vertices_;
};

Farthest longest_point(SupportFunction& score, double tolerance, bool bounded) {
  const Space* space = score.space();
  const Vector& centre = score.centre();
  const Index dim = centre.size();
  if (score.is_point()) return {centre, centre.norm()};
  Farthest best = {centre, space ? space->radius() : kInfinity};
  const auto done = [&] {
    return best.ceiling <= best.theta.norm() * (1 + 2e-11) + 1.5 * tolerance;
  };
  if (done()) return best;
  const Vector ahead = centre.isZero(0) ? Vector::Unit(dim, 0) : centre.stableNormalized();
  const Maximum first = score.maximize(view(ahead));
  if (first.theta.norm() > centre.norm()) best.theta = first.theta;
  if (done()) return best;

  const bool faces = space && !space->is_ball();
  const std::optional<Region> region = score.region();
  if (region && dim > 1) {
    const Farthest relaxed = find_farthest(*region, best.theta, tolerance, bounded);
    const bool inside = !faces || space->contains(view(relaxed.theta));
    if (inside) best.theta = relaxed.theta;
    best.ceiling = std::min(best.ceiling, relaxed.ceiling);
    if (done() || (inside && dim > kMaxCertifiedDim)) return best;
  }
  return DirectionSearch(score, std::move(best), tolerance).run(bounded);
}

// While the set touches the edge of its space, every arm that points at a touching point has the
// highest possible score. The last row is then played again if it is such an arm, which costs no
// search, and equal rows merge. A new search every 1% or so of the rows keeps the arm near the MLE.
std::optional<Vector> tied_last_row(SupportFunction& score, const Space& arms) {
  const Likelihood* rows = score.rows();
  const Space* space = score.space();
  if (!rows || !space || rows->has_heavy_rows()) return std::nullopt;
  Index period = 1;
  while (2 * period * kSearchesPerDoubling <= rows->rows_seen()) period *= 2;
  if (rows->rows_seen() % period == 0) return std::nullopt;

  const RowStore& store = *rows->stores()[0];
  Vector arm(arms.dim());
  store.read(store.size() - 1, arm);
  arm *= rows->family().mapping().sign;
  const double length = arm.norm();
  if (length > arms.radius() || length < arms.radius() * (1 - margin::kAnyDot)) return std::nullopt;
  const Vector edge = space->radius() / length * (1 - margin::kAnyDot) * arm;
  return score.covers(view(edge)) ? std::optional(arm) : std::nullopt;
}

FoundArm search_ball(SupportFunction& score, const Space& arms, bool bounded) {
  const double radius = arms.radius();
  if (const auto arm = tied_last_row(score, arms))
    return {*arm, radius * score.space()->radius() * (1 + 4 * kEpsilon)};
  const Farthest best =
      longest_point(score, score.tolerance() / (2 * std::max(1.0, radius)), bounded);
  Vector arm = best.theta.isZero(0) ? Vector::Unit(arms.dim(), 0) : best.theta.stableNormalized();
  arm *= radius;
  arms.pull_inside(arm);
  return {arm, radius * best.ceiling * (1 + 4 * kEpsilon)};
}

class CornerSearch {
 public:
  CornerSearch(SupportFunction& score, const Space& arms)
      : score_(score),
        dim_(arms.dim()),
        lower_(-arms.offsets().tail(dim_)),
        upper_(arms.offsets().head(dim_)) {}

  // Ties go to the first corner, which has every coordinate at its upper end.
  FoundArm compare_all(bool bounded) {
    RowMatrix corners(Index(1) << dim_, dim_);
    for (Index i = 0; i < corners.rows(); ++i) {
      for (Index j = 0; j < dim_; ++j) corners(i, j) = (i >> j & 1) ? lower_[j] : upper_[j];
    }
    const Vector arm = corners.row(score_.select(view(corners)));
    if (!bounded) return {arm, kInfinity};
    return {arm, score_.maximize(view(arm)).value.upper + beaten_margin(score_.tolerance())};
  }

  FoundArm climb_from_several(bool bounded) {
    RowMatrix tops(kRandomStarts + 1, dim_);
    tops.row(0) = alternate(best_for(score_.centre()));
    for (int start = 0; start < kRandomStarts; ++start) {
      tops.row(start + 1) =
          alternate(best_for((start % 2 ? -1 : 1) * fixed_normals(dim_, start / 2)));
    }
    const Vector arm = flip_coordinates(tops.row(score_.select(view(tops))));
    return {arm, bounded ? outer_bound() : kInfinity};
  }

 private:
  Vector best_for(const Vector& theta) const { return (theta.array() < 0).select(lower_, upper_); }

  Vector alternate(Vector corner) {
    for (int steps = 0; steps < kMaxAlternations; ++steps) {
      const Vector next = best_for(score_.maximize(view(corner)).theta);
      if (next == corner) break;
      corner = next;
    }
    return corner;
  }

  // Moves to the best neighbouring corner for as long as one is better.
  Vector flip_coordinates(Vector corner) {
    for (int steps = 0; steps < kMaxAlternations; ++steps) {
      RowMatrix neighbours = corner.transpose().replicate(dim_ + 1, 1);
      for (Index j = 0; j < dim_; ++j) {
        neighbours(j + 1, j) = corner[j] == upper_[j] ? lower_[j] : upper_[j];
      }
      const Index best = score_.select(view(neighbours));
      if (best == 0) break;
      corner = alternate(neighbours.row(best));
    }
    return corner;
  }

  // The least of three: from the set's bounding box, and from its longest point, with the arms
  // seen from the origin and from their own middle.
  double outer_bound() {
    const Matrix ranges = coordinate_ranges(score_, dim_);
    const Matrix low = lower_.asDiagonal() * ranges, high = upper_.asDiagonal() * ranges;
    const double longest = longest_point(score_, score_.tolerance(), true).ceiling;
    const Vector middle = (lower_ + upper_) / 2;
    const double size = longest * lower_.cwiseAbs().cwiseMax(upper_.cwiseAbs()).norm();
    return 1e-12 * size + std::min({low.cwiseMax(high).rowwise().maxCoeff().sum(), size,
                                    score_.maximize(view(middle)).value.upper +
                                        longest * (upper_ - middle).norm()});
  }

  SupportFunction& score_;
  Index dim_;
  Vector lower_, upper_;
};

}  // namespace

void check_arm_space(const Space& arms, Index dim) {
  if (!arms.is_bounded() || (!arms.is_ball() && !arms.is_box()))
    fail("an infinite arm set must be a Ball or a Box");
  if (arms.dim() != dim) fail("arms has dimension ", arms.dim(), ", but ", dim, " is expected");
}

FoundArm search_arms(SupportFunction& score, const Space& arms, bool bounded) {
  if (arms.is_ball()) return search_ball(score, arms, bounded);
  CornerSearch corners(score, arms);
  return arms.dim() <= kMaxEnumeratedDim ? corners.compare_all(bounded)
                                         : corners.climb_from_several(bounded);
}

}  // namespace anyglm
