#include "anyglm/policies/policy.hpp"

#include <numeric>

#include "anyglm/common/errors.hpp"
#include "anyglm/lazy/race.hpp"

namespace anyglm {

Index Policy::select(const RowsView& arms) {
  scores_.resize(arms.rows());
  scores(arms, scores_.data());
  return first_best(scores_.data(), arms.rows(), tolerance());
}

std::vector<Index> Policy::select_top(const RowsView& arms, Index count) {
  scores_.resize(arms.rows());
  scores(arms, scores_.data());
  for (double& score : scores_) score = std::isnan(score) ? -kInfinity : score;
  std::vector<Index> order(arms.rows());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return scores_[a] > scores_[b]; });
  for (auto tie = order.begin(); tie < order.begin() + count;) {
    const double enough = scores_[*tie] - tolerance() / 2;
    const auto end = std::find_if(tie, order.end(), [&](Index i) { return scores_[i] < enough; });
    std::sort(tie, end);
    tie = end;
  }
  order.resize(count);
  return order;
}

Vector Policy::select_from(const Space&) {
  fail("this policy cannot choose from an infinite arm set");
}

}  // namespace anyglm
