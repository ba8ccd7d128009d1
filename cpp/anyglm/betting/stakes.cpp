#include "anyglm/betting/stakes.hpp"

#include <algorithm>
#include <cmath>

#include "anyglm/common/types.hpp"

namespace anyglm {

const PerStake& stakes() {
  static const PerStake values = [] {
    PerStake u;
    for (int k = 0; k < kStakeSizes; ++k) {
      u[k] = kLargestStake * std::exp2(-0.5 * k);
      u[kStakeSizes + k] = -u[k];
    }
    return u;
  }();
  return values;
}

PerStake stake_prior(double knee) {
  PerStake weights;
  double sum = 0;
  for (int k = 0; k < kStakes; ++k) {
    const double end_of_range = k % kStakeSizes == 0 ? 0.5 : 1;
    sum += weights[k] = end_of_range * std::min(1.0, std::abs(stakes()[k]) / knee);
  }
  for (double& weight : weights) weight = std::log(weight / sum) - 2 * kStakes * kEpsilon;
  return weights;
}

}  // namespace anyglm
