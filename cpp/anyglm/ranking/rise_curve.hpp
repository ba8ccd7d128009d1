// How a meeting's expected points rise when its predictor moves from z to z + t, and the straight
// lines that lie under that curve on a range of t.
#pragma once

#include <algorithm>

#include "anyglm/ranking/scores.hpp"

namespace anyglm {

struct RiseCurve {
  double count, z;
  Bracket range;

  // From the side of the coordinate that has this sign in x.
  RiseCurve seen_by(double sign) const {
    return sign > 0 ? *this : RiseCurve{count, -z, {-range.upper, -range.lower}};
  }

  double rise(double t) const { return count * (sigmoid(z + t) - sigmoid(z)); }

  // The most that slope t - rise(t) can be, for a slope above 0 and a finite range. It is at an
  // end, or where the sigmoid is convex and has that slope.
  double most_shortfall(double slope) const {
    const auto at = [&](double t) { return slope * t - rise(t); };
    const double product = std::min(slope / count, 0.25);  // p (1 - p)
    const double p = 2 * product / (1 + std::sqrt(1 - 4 * product));
    const double touch = std::clamp(std::log(p / (1 - p)) - z, range.lower, range.upper);
    return std::max({at(range.lower), at(range.upper), at(touch)});
  }

  // Any slope above 0 is valid, so the next two need only be about right.
  double chord_slope(double low, double high) const {
    constexpr double kShortestChord = 1e-5, kLeastSlope = 1e-14;
    const double slope = high - low < kShortestChord ? count * sigmoid_slope(z + low)
                                                     : (rise(high) - rise(low)) / (high - low);
    return std::max(slope, kLeastSlope * count);
  }

  // The slope at t of the largest convex function under the curve. That function follows the
  // sigmoid, and then a chord to the upper end, which leaves it near z + t = -(z + upper) / 2.
  double envelope_slope(double t) const {
    const double leaves = std::clamp(-(z + range.upper) / 2 - z, range.lower, range.upper);
    return t < leaves ? chord_slope(t, t) : chord_slope(leaves, range.upper);
  }
};

}  // namespace anyglm
