#include "anyglm/ranking/leaderboard.hpp"

#include <algorithm>

#include "anyglm/families/built_in.hpp"
#include "anyglm/ranking/asymptotic_bounds.hpp"
#include "anyglm/ranking/exact_bounds.hpp"
#include "anyglm/ranking/scores.hpp"

namespace anyglm {

struct Leaderboard::Analysis {
  explicit Analysis(const VoteBook& book) : votes(book.votes()), shown(votes) {}

  const ScoreBounds& exact(double delta) {
    auto found = exact_by_delta.find(delta);
    if (found == exact_by_delta.end())
      found = exact_by_delta.emplace(delta, exact_bounds(votes, shown.theta, delta)).first;
    return found->second;
  }

  const Votes votes;
  const ShrunkScores shown;
  std::map<double, ScoreBounds> exact_by_delta;
  std::optional<AsymptoticBounds> asymptotic;
  std::optional<ScoreBounds> asymptotic_bounds;
};

Leaderboard::Leaderboard(double delta) : delta_(delta) { check_delta(delta); }
Leaderboard::~Leaderboard() = default;

void Leaderboard::update(const VoteRows& rows) {
  book_.add(rows);
  analysis_.reset();
}

void Leaderboard::restore(const Labels& items, const Labels& clusters, const RowsView& table) {
  analysis_.reset();
  book_.restore(items, clusters, table);
}

Leaderboard::Analysis& Leaderboard::analysis() {
  if (!analysis_) analysis_ = std::make_unique<Analysis>(book_);
  return *analysis_;
}

const Vector& Leaderboard::scores() { return analysis().shown.theta; }

const ScoreBounds& Leaderboard::bounds(Method method) {
  Analysis& now = analysis();
  if (method == Method::kExact) return now.exact(delta_);
  if (!now.asymptotic) now.asymptotic.emplace(now.votes, now.shown.theta);
  if (!now.asymptotic_bounds) now.asymptotic_bounds = now.asymptotic->at(delta_);
  return *now.asymptotic_bounds;
}

RowMatrix Leaderboard::ranks(Method method) {
  const Matrix& upper = bounds(method).upper;
  RowMatrix ranks(upper.rows(), 2);
  for (Index i = 0; i < upper.rows(); ++i) {
    ranks(i, 0) = double(1 + (upper.row(i).array() < 0).count());
    ranks(i, 1) = double(upper.rows() - (upper.col(i).array() < 0).count());
  }
  return ranks;
}

RowMatrix Leaderboard::records() {
  const Votes& votes = analysis().votes;
  const ItemGroups groups(votes, Vector::Ones(Index(votes.meetings.size())));
  RowMatrix records = RowMatrix::Zero(votes.items, 2);
  for (const Meeting& meeting : votes.meetings) {
    records(meeting.first, 0) += meeting.all.count();
    records(meeting.second, 0) += meeting.all.count();
  }
  for (Index i = 0; i < votes.items; ++i) records(i, 1) = double(groups.of(i));
  return records;
}

bool Leaderboard::has_advantage() {
  const std::vector<Meeting>& meetings = analysis().votes.meetings;
  return std::any_of(meetings.begin(), meetings.end(), [](auto& each) { return each.advantage; });
}

Leaderboard::Difference Leaderboard::difference(Index i, Index k, Method method) {
  const Matrix& upper = bounds(method).upper;
  Difference found{scores()[i] - scores()[k], {-upper(k, i), upper(i, k)}, 1};
  if (found.estimate < 0) std::swap(i, k);
  const bool ordered = upper(k, i) < 0;
  if (method == Method::kExact) {
    if (ordered) found.p_value = exact_p_value(i, k);
  } else {
    // The search ends within its tolerance of the level, on either side of which delta may lie.
    const double p_value = analysis().asymptotic->p_value(i, k);
    found.p_value = ordered ? std::min(p_value, delta_) : p_value;
  }
  return found;
}

// Each level needs the whole bound again, so only a few are tried. Item i is above k at delta.
double Leaderboard::exact_p_value(Index i, Index k) {
  constexpr std::array kDivisors{1e1, 1e2, 1e4, 1e8};
  const auto missed = std::partition_point(kDivisors.begin(), kDivisors.end(), [&](double divisor) {
    return analysis().exact(delta_ / divisor).upper(k, i) < 0;
  });
  return missed == kDivisors.begin() ? delta_ : delta_ / *(missed - 1);
}

std::vector<ItemPair> Leaderboard::next_pairs(Index count) {
  const auto& [theta, ridge] = analysis().shown;
  const Votes& votes = analysis().votes;
  if (votes.items < 2) fail("next_pairs needs at least two items: name them with `add`");
  const Vector no_ties = Vector::Zero(Index(votes.meetings.size()));
  const Matrix hessian = laplacian(votes, meeting_information(votes, theta, no_ties));
  const FittedItems items{FactoredSum(hessian, ridge).inverse_root().leftCols(votes.items),
                          theta.head(votes.items)};
  return choose_pairs(items, *make_bernoulli(), count);
}

}  // namespace anyglm
