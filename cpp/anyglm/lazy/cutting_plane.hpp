// Upper bounds on h(x) from a plane g.theta <= height that holds throughout the set. For any
// lam >= 0 and any vector p,
//
//   h(x) <= lam height + S ||p|| + (the outer ellipsoid's support of x - lam g - p).
//
// Vectors are in the ellipsoid's basis. The choices of lam and p decide only how narrow the bound
// is.
#pragma once

#include "anyglm/lazy/outer_ellipsoid.hpp"

namespace anyglm {

template <int D>
struct CuttingPlane {
  const Vec<D>& slope;
  double height;

  // With p = x - lam g, which leaves the ellipsoid out.
  double support_in_ball(const Vec<D>& x, double radius) const {
    const double squared_length = x.squaredNorm(), steepness = slope.norm();
    const double lam = best_multiplier(squared_length, x.dot(slope), steepness, height / radius);
    if (!(lam > 0 && steepness > margin::kShortest)) return kInfinity;
    const double rest = (x - lam * slope).norm();
    return lam * height + radius * (rest + margin::kRotation * std::sqrt(squared_length));
  }

  // With p a multiple of `point`, where the ball may touch the maximiser.
  double support_in_ellipsoid(const Vec<D>& x, const Vec<D>& point, const Bowl<D>& outer) const {
    const Vec<D>&axes = outer.squared_axes, &centre = outer.centre;
    const double radius = outer.radius;
    double xx = 0, xg = 0, xp = 0, gg = 0, gp = 0, pp = 0, gc = 0, pc = 0, p2 = 0;
    for (Index j = 0; j < x.size(); ++j) {
      const double wide_x = axes[j] * x[j], wide_g = axes[j] * slope[j], p = point[j];
      xx += wide_x * x[j], xg += wide_x * slope[j], xp += wide_x * p;
      gg += wide_g * slope[j], gp += wide_g * p, pp += axes[j] * p * p;
      gc += slope[j] * centre[j], pc += p * centre[j], p2 += p * p;
    }
    // With the best lam put in, the bound is rate * outward + a hyperbola in `outward`.
    const double cut = height - gc, ball = radius * std::sqrt(p2) * (1 + margin::kRotation);
    const double across = pp - gp * gp / gg, nearest = (xp - xg * gp / gg) / across;
    const double left = std::max(0.0, xx - xg * xg / gg - square(nearest) * across);
    const double rate = ball - pc - gp * cut / gg;
    double outward =
        nearest - rate * std::sqrt(left / (across * ((1 - cut * cut / gg) * across - rate * rate)));
    if (!(outward > 0)) outward = 0;
    const double lam = best_multiplier(xx - outward * (2 * xp - outward * pp), xg - outward * gp,
                                       std::sqrt(gg), cut);
    if (!(lam > 0 && lam < kInfinity && gg > square(margin::kShortest))) return kInfinity;

    double base = 0, spread = 0, size = 0;
    for (Index j = 0; j < x.size(); ++j) {
      const double rest = x[j] - lam * slope[j] - outward * point[j];
      base += rest * centre[j], spread += axes[j] * rest * rest, size += rest * rest + x[j] * x[j];
    }
    return lam * height + outward * ball + base + std::sqrt(spread) +
           margin::kRotation * outer.size() * std::sqrt(2 * size);
  }

 private:
  // Minimises lam cut + ||x - lam g||, given x.x, x.g and ||g|| in any inner product.
  static double best_multiplier(double xx, double xg, double steepness, double cut) {
    const double along = xg / steepness, offset = cut / steepness;
    const double across = std::max(0.0, xx - square(along));
    return (along - offset * std::sqrt(across / (1 - square(offset)))) / steepness;
  }
};

}  // namespace anyglm
