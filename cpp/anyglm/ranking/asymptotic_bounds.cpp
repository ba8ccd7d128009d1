#include "anyglm/ranking/asymptotic_bounds.hpp"

#include <algorithm>
#include <map>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/ranking/scores.hpp"
#include "anyglm/ranking/tuning.hpp"
#include "anyglm/ranking/vote_book.hpp"

namespace anyglm {
namespace {

// For each meeting, how many votes a typical one of its votes moves with: the mean over them of the
// votes that the cluster has of an item, for the item of the two with fewer.
Vector cluster_sizes(const Votes& votes) {
  Vector sizes(votes.meetings.size());
  for (Index e = 0; e < sizes.size(); ++e) sizes[e] = votes.meetings[e].unclustered.count();
  for (const auto& cluster : votes.clusters) {
    poll_interrupt(200 * std::int64_t(cluster.size()));
    std::map<Index, double> counts;
    for (const auto& [e, tally] : cluster) {
      counts[votes.meetings[e].first] += tally.count();
      counts[votes.meetings[e].second] += tally.count();
    }
    for (const auto& [e, tally] : cluster) {
      const Meeting& meeting = votes.meetings[e];
      sizes[e] += tally.count() * std::min(counts[meeting.first], counts[meeting.second]);
    }
  }
  for (Index e = 0; e < sizes.size(); ++e) sizes[e] /= votes.meetings[e].all.count();
  return sizes;
}

}  // namespace

AsymptoticBounds::AsymptoticBounds(const Votes& votes, const Vector& shown)
    : votes_(votes),
      shown_(shown),
      groups_(votes, Vector::Ones(Index(votes.meetings.size()))),
      links_(votes.dim()) {
  // Firth's correction: each meeting gets as many more ties as its leverage, which keeps the fit
  // finite without pulling distant items together.
  Vector leverages = meeting_information(votes, shown, Vector::Zero(Index(votes.meetings.size())));
  Matrix hessian = laplacian(votes, leverages);
  const Vector pins = groups_.pins(hessian);
  Matrix inverse = FactoredSum(hessian, pins).inverse();
  for (Index e = 0; e < leverages.size(); ++e)
    leverages[e] = std::clamp(leverages[e] * votes.meetings[e].form(inverse), 1e-12, 1.0);
  theta_ = fit_votes(votes, leverages, pins, shown);

  hessian = laplacian(votes, meeting_information(votes, theta_, leverages));
  inverse = FactoredSum(hessian, pins).inverse();
  const Matrix products = residual_products(leverages);
  covariance_ = matrix_product(inverse, matrix_product(products, inverse));
  information_ = hessian.diagonal();
  own_variance_ = products.diagonal().cwiseQuotient(information_.cwiseAbs2());
  for (Index e = 0; e < leverages.size(); ++e) {
    const Meeting& meeting = votes.meetings[e];
    for (const auto [at, sign] : meeting.entries(votes.items)) {
      if (sign != 0)
        links_[at].push_back({meeting.all.count() + leverages[e], sign * meeting.dot(theta_)});
    }
  }
  find_chains_of_points();
}

// The sandwich's filling: the sum over the clusters of g g', where g = sum x (r - fitted mean). A
// few clusters may agree by chance, so it is blended with what coins would give, one to a cluster.
Matrix AsymptoticBounds::residual_products(const Vector& leverages) const {
  const Vector sizes = cluster_sizes(votes_);
  Vector weights(sizes.size()), kept(sizes.size()), means(sizes.size());
  for (Index e = 0; e < sizes.size(); ++e) {
    const Meeting& meeting = votes_.meetings[e];
    const double z = meeting.dot(theta_), mean = means[e] = sigmoid(z);
    const double count = meeting.all.count();
    kept[e] = count / (count + tuning::kCoinsPerLeverage * leverages[e] * sizes[e]);
    const auto [wins, ties, losses] = meeting.unclustered;
    const double measured =
        wins * square(1 - mean) + ties * square(0.5 - mean) + losses * square(mean);
    const double coins = (count + leverages[e]) * sizes[e] * sigmoid_slope(z);
    weights[e] = kept[e] * measured + (1 - kept[e]) * coins + leverages[e] * square(0.5 - mean);
  }
  Matrix products = laplacian(votes_, weights);
  for (const auto& cluster : votes_.clusters) {
    std::map<Index, double> residuals;
    for (const auto& [e, tally] : cluster) {
      const double residual = std::sqrt(kept[e]) * (tally.points() - tally.count() * means[e]);
      for (const auto [at, sign] : votes_.meetings[e].entries(votes_.items))
        residuals[at] += sign * residual;
    }
    poll_interrupt(20 * std::int64_t(residuals.size() * residuals.size()));
    for (const auto& [j, b] : residuals) {
      for (const auto& [i, a] : residuals) products(i, j) += a * b;
    }
  }
  return products;
}

void AsymptoticBounds::find_chains_of_points() {
  const Index items = votes_.items;
  std::vector<std::vector<Index>> scored_against(items);
  for (const Meeting& meeting : votes_.meetings) {
    if (meeting.all.points() > 0) scored_against[meeting.first].push_back(meeting.second);
    if (meeting.all.seen_by(-1).points() > 0)
      scored_against[meeting.second].push_back(meeting.first);
  }
  chains_.assign(items, std::vector<bool>(items));
  for (Index i = 0; i < items; ++i) {
    std::vector<Index> reached{i};
    chains_[i][i] = true;
    for (std::size_t next = 0; next < reached.size() && Index(reached.size()) < items; ++next) {
      poll_interrupt(std::int64_t(scored_against[reached[next]].size()));
      for (const Index k : scored_against[reached[next]]) {
        if (!chains_[i][k]) chains_[i][k] = true, reached.push_back(k);
      }
    }
  }
}

// The half-width in standard errors. Item j has a part of delta in proportion to 1 / j, for its
// pairs with the items before it. Every pair is given the share of the last.
double AsymptoticBounds::errors_needed(double variance, double log_inverse_delta) const {
  // 1/2 for the advantage, and 1/2 + 1/3 + ... for the items, add up to less than this.
  static const double total_of_shares = std::log(double(kMaxRankedItems)) + 0.1;
  const double pairs = double(votes_.items * (votes_.items - 1)) * total_of_shares;
  const double gain = square(tuning::kScoreEffect) / variance;
  return std::sqrt((1 + 1 / gain) * (2 * log_inverse_delta + std::log(square(pairs) * (1 + gain))));
}

// How far coordinate j alone can move to one side, by the likelihood, over what a parabola allows.
double AsymptoticBounds::stretch(Index j, double sign, double log_inverse_delta) const {
  constexpr int kMostSteps = 30;
  constexpr double kTolerance = 1e-3;
  if (links_[j].empty()) return 1;
  const double variance = own_variance_[j];
  const double plain = errors_needed(2 * variance, log_inverse_delta) * std::sqrt(variance);
  if (plain < kTolerance) return 1;
  double distance = plain;
  for (int step = 0; step < kMostSteps; ++step) {  // Newton's method, on a convex function
    poll_interrupt(100 * std::int64_t(links_[j].size()));
    double excess = -information_[j] * square(plain) / 2, slope = 0;
    for (const Link& link : links_[j]) {
      const double z = sign * link.z, mean = sigmoid(z);
      excess += link.count * (softplus(z + distance) - softplus(z) - mean * distance);
      slope += link.count * (sigmoid(z + distance) - mean);
    }
    distance -= excess / slope;
    if (!(std::abs(excess / slope) > kTolerance * distance)) break;
  }
  return distance / plain;
}

double AsymptoticBounds::upper(Index i, Index k, double stretch_up, double stretch_down,
                               double log_inverse_delta) const {
  if (!groups_.identify(i, k) || !chains_[k][i]) return kInfinity;
  const double variance = covariance_(i, i) + covariance_(k, k) - 2 * covariance_(i, k);
  // Each item's part of the variance is stretched, as far as that item moves in this difference.
  const double whole = std::max(variance, own_variance_[i] + own_variance_[k]);
  const auto added = [&](Index j, double stretch) {
    const double moved = std::sqrt(std::min(own_variance_[j] / variance, 1.0));
    return own_variance_[j] / whole * (std::pow(stretch, 2 * moved) - 1);
  };
  const double stretched = variance * (1 + added(i, stretch_up) + added(k, stretch_down));
  const double end =
      theta_[i] - theta_[k] + errors_needed(variance, log_inverse_delta) * std::sqrt(stretched);
  return end < kInfinity ? std::max(end, shown_[i] - shown_[k]) : kInfinity;
}

ScoreBounds AsymptoticBounds::at(double delta) const {
  const Index items = votes_.items;
  const double level = -std::log(delta);
  Vector up(votes_.dim()), down(votes_.dim());
  for (Index j = 0; j <= items; ++j) up[j] = stretch(j, 1, level), down[j] = stretch(j, -1, level);
  ScoreBounds bounds{Matrix(items, items), {}};
  for (Index k = 0; k < items; ++k) {
    poll_interrupt(200 * items);
    for (Index i = 0; i < items; ++i)
      bounds.upper(i, k) = i == k ? 0 : upper(i, k, up[i], down[k], level);
  }
  if (groups_.identify_advantage()) {
    const double variance = covariance_(items, items);
    const double plain = errors_needed(variance, level) * std::sqrt(variance);
    bounds.advantage = {std::min(theta_[items] - plain * down[items], shown_[items]),
                        std::max(theta_[items] + plain * up[items], shown_[items])};
  }
  return bounds;
}

double AsymptoticBounds::p_value(Index i, Index k) const {
  constexpr double kDeepestLevel = 700;  // e^-700 is still a normal number
  constexpr int kHalvings = 30;
  double found = 0, missed = kDeepestLevel;
  for (int step = 0; step < kHalvings; ++step) {
    const double level = (found + missed) / 2;
    (upper(k, i, stretch(k, 1, level), stretch(i, -1, level), level) < 0 ? found : missed) = level;
  }
  return std::exp(-found);
}

}  // namespace anyglm
