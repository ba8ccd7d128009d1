#include "anyglm/policies/policy.hpp"

#include <numeric>

#include "anyglm/lazy/race.hpp"

namespace anyglm {

std::vector<Index> best_scores(std::vector<double>& scores, Index count, double tolerance) {
  for (double& score : scores) score = std::isnan(score) ? -kInfinity : score;
  std::vector<Index> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return scores[a] > scores[b]; });
  for (auto tie = order.begin(); tie < order.begin() + count;) {
    const double enough = scores[*tie] - tolerance / 2;
    const auto end = std::find_if(tie, order.end(), [&](Index i) { return scores[i] < enough; });
    std::sort(tie, end);
    tie = end;
  }
  order.resize(count);
  return order;
}

std::vector<Index> as_arms(std::vector<Index> places, const Available& available) {
  for (Index& place : places) place = available[place];
  return places;
}

Index Policy::select(const RowsView& arms) {
  scores_.resize(arms.rows());
  scores(arms, scores_.data());
  return first_best(scores_.data(), arms.rows(), tolerance());
}

std::vector<Index> Policy::select_top(const RowsView& arms, Index count) {
  scores_.resize(arms.rows());
  scores(arms, scores_.data());
  return best_scores(scores_, count, tolerance());
}

std::vector<Index> Policy::select_among(const RowsView& arms, const Available& available,
                                        Index count) {
  const RowMatrix some = arms(available, Eigen::placeholders::all);
  if (count == 1) return {available[select(view(some))]};
  return as_arms(select_top(view(some), count), available);
}

Vector Policy::select_from(const Space&) {
  fail<Unsupported>(
      "this policy cannot choose from an infinite arm set: offer it an array of arms");
}

}  // namespace anyglm
