#include "anyglm/policies/sieved.hpp"

#include "anyglm/common/errors.hpp"

namespace anyglm {
namespace {

// For more picks than this, one table of the small set's scores serves them all.
constexpr Index kSeparatePicks = 8;

// The optimist's choice is always kept. In low dimension, while it is mostly the favourite too,
// asking for it costs less than a table of ends. These price that shortcut, and affect only speed.
constexpr Index kShortcutUpToDim = 3;
constexpr int kAgreementEarns = 16, kDisagreementCosts = 96, kMostCredit = 400;

}  // namespace

void both_directions(const RowsView& arms, RowMatrix& directions) {
  const Index dim = arms.cols();
  directions.resize(2 * arms.rows(), dim);
  double* out = directions.data();
  for (const double *x = arms.data(), *end = x + arms.size(); x < end; x += dim, out += 2 * dim) {
    for (Index j = 0; j < dim; ++j) out[j] = x[j], out[dim + j] = -x[j];
  }
}

Optimistic* optimist_of(Policy& policy) {
  if (auto* sieved = dynamic_cast<Sieved*>(&policy)) return &sieved->optimist();
  return dynamic_cast<Optimistic*>(&policy);
}

Sieved::Sieved(std::shared_ptr<ConfidenceSet> set, double alpha, double optimism)
    : optimistic_(std::move(set)), alpha_(alpha), small_(optimistic_.set(), optimism) {
  if (!(alpha > 0 && alpha <= 1)) fail("alpha must be above 0 and at most 1, got ", alpha);
}

Sieve& Sieved::sieve(const RowsView& arms) {
  sieve_.ends().reset(tolerance(), [this](Index i) {
    return set().maximize(row_of(view(directions_), i)).value.upper;
  });
  both_directions(arms, directions_);
  sieve_.ends().add(set().scores(view(directions_)), directions_.rows());
  sieve_.offer(arms.rows(), alpha_);
  return sieve_;
}

Index Sieved::favourite(const RowsView& arms, const std::vector<Index>& among) {
  if (Index(among.size()) == arms.rows()) return small_.best(arms);
  candidates_.resize(Index(among.size()), dim());
  for (Index i = 0; i < candidates_.rows(); ++i) candidates_.row(i) = arms.row(among[i]);
  return among[small_.best(view(candidates_))];
}

void Sieved::scores(const RowsView& arms, double* out) {
  if (plays_optimist()) return optimistic_.scores(arms, out);
  Sieve& kept = sieve(arms);
  for (Index i = 0; i < arms.rows(); ++i) {
    out[i] = kept.keeps(i) ? small_.score(row_of(arms, i)) : -kInfinity;
  }
}

Index Sieved::select(const RowsView& arms) {
  if (plays_optimist()) return optimistic_.select(arms);
  if (arms.rows() == 1) return 0;
  const Index first = small_.best(arms);
  if (set().dim() <= kShortcutUpToDim && ++credit_ > 0) {
    const bool agreed = optimistic_.select(arms) == first;
    credit_ =
        agreed ? std::min(credit_ + kAgreementEarns, kMostCredit) : credit_ - kDisagreementCosts;
    if (agreed) return first;
  }
  return sieve(arms).choose([&](const auto& among) {
    return Index(among.size()) == arms.rows() ? first : favourite(arms, among);
  });
}

std::vector<Index> Sieved::select_top(const RowsView& arms, Index count) {
  if (plays_optimist()) return optimistic_.select_top(arms, count);
  if (count <= kSeparatePicks) {
    return sieve(arms).choose_several([&](const auto& among) { return favourite(arms, among); },
                                      count);
  }
  ScoreTable small;
  small.reset(tolerance(), [&](Index i) { return small_.score(row_of(arms, i)); });
  small.add(small_.scores(arms), arms.rows());
  return sieve(arms).choose_several([&](const auto& among) { return small.best_of(among, true); },
                                    count);
}

}  // namespace anyglm
