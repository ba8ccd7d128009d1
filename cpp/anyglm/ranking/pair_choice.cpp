#include "anyglm/ranking/pair_choice.hpp"

#include <algorithm>
#include <cmath>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/ranking/network.hpp"
#include "anyglm/ranking/tuning.hpp"

namespace anyglm {
namespace {

struct Candidate {
  int first, second;
  double variance, fall;  // x'Vx, and sum c_a (a'Vx)^2
  double noise;           // 1 / information
  std::int64_t position;

  double gain() const { return fall / (noise + variance); }
};

template <class Visit>
void for_each_pair(const Matrix& points, const std::vector<ItemPair>& candidates, Visit visit) {
  const std::int64_t work = 20 + 3 * points.rows();
  for (const auto& [i, k] : candidates) poll_interrupt(work), visit(i, k);
  for (Index i = 0; candidates.empty() && i < points.cols(); ++i) {
    poll_interrupt(work * (points.cols() - i));
    for (Index k = i + 1; k < points.cols(); ++k) visit(i, k);
  }
}

// The sum of c_a a a'.
Matrix what_is_at_stake(const FittedItems& items, const std::vector<ItemPair>& candidates,
                        const std::optional<LeaderWeights>& leader) {
  const Matrix& points = items.points;
  Matrix pulls = Matrix::Zero(points.rows(), points.cols());
  Vector difference(points.rows());
  const auto add = [&](Index i, Index k, double weight) {
    pulls.col(i) += weight * difference;
    pulls.col(k) -= weight * difference;
  };
  if (leader) {
    for (Index k = 0; k < points.cols(); ++k) {
      difference = points.col(leader->leader) - points.col(k);
      add(leader->leader, k, leader->weights[k]);
    }
  } else {
    const double least = 0.5 / double(std::min(points.rows(), points.cols()));
    // Items that differ by rounding alone have no order to learn.
    const double negligible = square(1e-8) * points.colwise().squaredNorm().maxCoeff();
    for_each_pair(points, candidates, [&](Index i, Index k) {
      difference = points.col(i) - points.col(k);
      const double variance = difference.squaredNorm();
      if (!(variance > negligible)) return;
      const double squared_errors = square(items.scores[i] - items.scores[k]) / variance;
      add(i, k, (1 / square(1 + squared_errors / 4) + least) / variance);
    });
  }
  return matrix_product(pulls, Matrix(points.transpose()));
}

// The best candidates, in their order.
std::vector<Candidate> shortlist_of(const FittedItems& items, const Family& family,
                                    const std::vector<ItemPair>& candidates, const Matrix& stakes) {
  constexpr std::size_t kBlock = 4096, kKept = tuning::kShortlist;
  const Matrix &points = items.points, weighted = matrix_product(stakes, points);
  std::vector<Candidate> list;
  std::vector<double> gaps, slopes(kBlock);
  const auto finish_block = [&](std::size_t most) {
    if (!gaps.empty())
      family.evaluate(gaps.data(), Index(gaps.size()), nullptr, nullptr, slopes.data());
    for (std::size_t j = 0; j < gaps.size(); ++j) {
      Candidate& each = list[list.size() - gaps.size() + j];
      each.noise = std::clamp(family.dispersion() / slopes[j], 1e-100, 1e100);
      if (std::isnan(each.gain())) each.fall = each.variance = 0, each.noise = 1;
    }
    gaps.clear();
    if (list.size() <= most) return;
    std::nth_element(list.begin(), list.begin() + kKept, list.end(), [](auto& a, auto& b) {
      return std::pair(a.gain(), b.position) > std::pair(b.gain(), a.position);
    });
    list.resize(kKept);
  };
  std::int64_t position = 0;
  for_each_pair(points, candidates, [&](Index i, Index k) {
    const auto x = points.col(i) - points.col(k);
    const double fall = x.dot(weighted.col(i) - weighted.col(k));
    list.push_back({int(i), int(k), x.squaredNorm(), fall, 0, position++});
    gaps.push_back(items.scores[i] - items.scores[k]);
    if (gaps.size() == kBlock) finish_block(2 * kKept);
  });
  finish_block(kKept);
  if (position > std::int64_t(kKept))
    std::sort(list.begin(), list.end(), [](auto& a, auto& b) { return a.position < b.position; });
  return list;
}

Candidate first_of_the_best(const std::vector<Candidate>& list) {
  constexpr double kTie = 1e-9;  // rounding must not decide between equally good pairs
  const Candidate* best = &list[0];
  double bar = 0;
  for (const Candidate& each : list) {
    if (each.fall > bar * (each.noise + each.variance))
      best = &each, bar = each.gain() * (1 + kTie);
  }
  return *best;
}

}  // namespace

FittedItems fitted_items(const RowsView& features, const VectorView& mle, const Matrix& hessian,
                         double ridge) {
  const FactoredSum information(hessian, Vector::Constant(mle.size(), ridge));
  const Matrix centred = (features.rowwise() - features.colwise().mean()).transpose();
  return {matrix_product(information.inverse_root(), centred),
          centred.transpose() * information.solve(hessian * mle)};
}

std::vector<ItemPair> choose_pairs(const FittedItems& items, const Family& family, Index count,
                                   const std::vector<ItemPair>& candidates,
                                   const std::optional<LeaderWeights>& leader) {
  const Matrix& points = items.points;
  const auto is_item = [&](Index i) { return i >= 0 && i < points.cols(); };
  if (candidates.empty() && points.cols() < 2) fail("choosing a pair needs at least two items");
  for (const auto& [i, k] : candidates) {
    if (!is_item(i) || !is_item(k)) fail("the candidate (", i, ", ", k, ") is no pair of items");
  }
  if (leader && !(is_item(leader->leader) && leader->weights.size() == points.cols()))
    fail("the leader and its weights do not fit the items");
  const Matrix stakes = what_is_at_stake(items, candidates, leader);
  std::vector<Candidate> list = shortlist_of(items, family, candidates, stakes);
  Matrix covariance = Matrix::Identity(points.rows(), points.rows());
  std::vector<ItemPair> chosen;
  while (true) {
    const Candidate best = first_of_the_best(list);
    chosen.emplace_back(best.first, best.second);
    if (Index(chosen.size()) >= count) return chosen;

    // V becomes V - u u', which changes each candidate through two numbers for each item.
    poll_interrupt(4 * covariance.size() + 2 * points.size() + 10 * std::int64_t(list.size()));
    const Vector u = covariance * (points.col(best.first) - points.col(best.second)) /
                     std::sqrt(best.noise + best.variance);
    const Vector weighted = stakes * u;
    const Vector along = points.transpose() * u,
                 across = points.transpose() * (covariance * weighted);
    const double fall = u.dot(weighted);
    for (Candidate& each : list) {
      const double a = along[each.first] - along[each.second];
      each.variance = std::max(each.variance - square(a), 0.0);
      each.fall += a * (a * fall - 2 * (across[each.first] - across[each.second]));
    }
    covariance.noalias() -= u * u.transpose();
  }
}

}  // namespace anyglm
