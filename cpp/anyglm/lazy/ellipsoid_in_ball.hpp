// max x.theta over sum_j k_j (theta_j - c_j)^2 <= r^2 and ||theta|| <= S, for positive k. Adding
// tau times the second constraint to the first leaves one ellipsoid around both. With B = k + tau,
//
//   h(tau) = sum x k c / B + sqrt(room * sum x^2 / B),    room = r^2 + tau (S^2 - sum k c^2 / B),
//
// is an upper bound for every tau >= 0. It is the maximum where ||theta(tau)|| = S.
#pragma once

#include <algorithm>
#include <cmath>

#include "anyglm/common/rounding.hpp"

namespace anyglm {

template <int D>
struct EllipsoidInBall {
  const Vec<D>&curvatures, &centre;
  double squared_size, radius;

  struct Solution {
    double bound = kInfinity;  // but for the rounding of a product of x with the centre
    double tau = 0, pull = kInfinity;
  };

  // Starts from `tau`, and stops once ||theta|| / S is right to `accuracy` or the bound is below
  // `enough`. The bound is infinite if the two have no point in common.
  Solution maximize(const Vec<D>& x, double tau, double accuracy, double enough) const {
    constexpr int kMostSteps = 40;
    Solution found;
    double low = -1, high = kInfinity;
    for (int step = 0; step < kMostSteps; ++step) {
      const Sums s = sums(x, tau);
      const double squared_radius = square(radius);
      const double room = this->room(tau, s.cc0);
      if (!(room > 0 && s.xx1 > 0)) return {};
      const double pull = std::sqrt(room / s.xx1);
      found = {s.xc1 + pull * s.xx1 * (1 + margin::kAnyDot), tau, pull};
      const double squared_norm = s.cc2 + pull * (2 * s.xc2 + pull * s.xx2);
      const double excess = squared_norm - squared_radius;
      if (found.bound < enough || (tau == 0 && excess <= 0) ||
          !(std::abs(excess) > 2 * accuracy * squared_radius))
        break;
      (excess <= 0 ? high : low) = tau;

      // Newton's method on 1 / ||theta||^2, kept inside the bracket.
      const double overlap = s.xc2 + pull * s.xx2;
      const double pull_rate = (overlap - excess / (2 * pull)) / s.xx1;
      const double rate = 2 * (pull_rate * overlap - s.cc3 - pull * (2 * s.xc3 + pull * s.xx3));
      tau -= excess * squared_norm / (rate * squared_radius);
      if (rate < 0 && tau > std::max(low, 0.0) && tau < high) continue;
      if (low < 0) {
        tau = 0;
      } else if (high == kInfinity) {
        tau = 8 * low + squared_size / squared_radius;
      } else {
        tau = low > 0 ? std::sqrt(low * high) : high / 8;
      }
    }
    return found;
  }

  // The one ellipsoid of this tau, as its centre and squared semi-axes. False if it is empty.
  bool merge(double tau, Vec<D>& middle, Vec<D>& squared_axes) const {
    squared_axes = (curvatures.array() + tau).inverse();
    middle = curvatures.cwiseProduct(centre).cwiseProduct(squared_axes);
    const double size = room(tau, middle.dot(centre));
    squared_axes *= size * (1 + 2 * margin::kAnyDot);
    return size > 0;
  }

  void maximiser(const Vec<D>& x, const Solution& found, Vec<D>& theta) const {
    theta = (curvatures.cwiseProduct(centre) + found.pull * x).array() /
            (curvatures.array() + found.tau);
  }

 private:
  double room(double tau, double cc0) const {
    return squared_size + tau * (square(radius) - cc0) +
           margin::kAnyDot * (squared_size + tau * (square(radius) + cc0));
  }

  // xc2 is sum x (k c) / B^2, and so on; cc0 is sum k c^2 / B.
  struct Sums {
    double cc0, xx1, xc1, xx2, xc2, cc2, xx3, xc3, cc3;
  };

  Sums sums(const Vec<D>& x, double tau) const {
    using Two = double __attribute__((vector_size(16)));
    Two t[9] = {};
    const auto add = [&](Two k, Two c, Two v) {
      const Two inverse = 1 / (k + tau), m = k * c * inverse, u = v * inverse;
      const Two uu = u * u, um = u * m, mm = m * m;
      t[0] += m * c, t[1] += u * v, t[2] += m * v;
      t[3] += uu, t[4] += um, t[5] += mm;
      t[6] += uu * inverse, t[7] += um * inverse, t[8] += mm * inverse;
    };
    const double *k = curvatures.data(), *c = centre.data();
    Index j = 0;
    for (; j + 2 <= x.size(); j += 2)
      add(Two{k[j], k[j + 1]}, Two{c[j], c[j + 1]}, Two{x[j], x[j + 1]});
    if (j < x.size()) add(Two{k[j], k[j]}, Two{c[j], 0}, Two{x[j], 0});
    const auto sum = [&](int i) { return t[i][0] + t[i][1]; };
    return {sum(0), sum(1), sum(2), sum(3), sum(4), sum(5), sum(6), sum(7), sum(8)};
  }
};

}  // namespace anyglm
