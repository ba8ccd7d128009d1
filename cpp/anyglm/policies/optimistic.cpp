#include "anyglm/policies/optimistic.hpp"

#include <numeric>
#include <utility>

#include "anyglm/lazy/tuning.hpp"
#include "anyglm/policies/score_table.hpp"

namespace anyglm {

bool Optimistic::falls_back() {
  if (!set_->is_empty()) return false;
  warning_due_ = !warned_;
  return true;
}

const char* Optimistic::take_warning() {
  if (!std::exchange(warning_due_, false)) return nullptr;
  warned_ = true;
  return "the confidence set is empty, so the model is wrong or the space is too small; while it "
         "is, the policy plays the best arm under the MLE and has no guarantee";
}

void Optimistic::scores(const RowsView& arms, double* out) {
  if (!falls_back()) return score_all(arms, out);
  for (Index i = 0; i < arms.rows(); ++i) out[i] = greedy_score(row_of(arms, i));
}

Index Optimistic::select(const RowsView& arms) {
  if (!falls_back()) {
    if (arms.rows() == 1) return 0;
    shortlist(arms, shortlist_);
    return shortlist_.resolve([&](Index i) { return score(row_of(arms, i)); }, tolerance());
  }
  if (!greedy_) greedy_ = LazyEllipsoid::create(set_->likelihood(), set_->space());
  greedy_->shortlist(arms, {0, 0}, false, tolerance(), shortlist_);
  return shortlist_.resolve([&](Index i) { return greedy_score(row_of(arms, i)); }, tolerance());
}

Index Optimistic::select_audited(const RowsView& arms, std::vector<Bracket>& brackets) {
  brackets.assign(arms.rows(), Bracket());
  struct Audit {
    Shortlist& list;
    ~Audit() { list.audit = nullptr; }
  } audit{shortlist_};
  shortlist_.audit = &brackets;
  return select(arms);
}

// Each pick is the choice among the arms that are left. In few dimensions the screen of `select`
// is the faster way to it; otherwise all the picks narrow one table of brackets.
std::vector<Index> Optimistic::select_top(const RowsView& arms, Index count) {
  namespace guess = tuning::ranking;
  const bool few = count <= guess::kFewPicks;
  if (few && (count == 1 || dim() < tuning::probe::kFromDim)) return select_one_by_one(arms, count);
  const bool lazy = (few || count * arms.rows() <= guess::kMostComparisons) && !falls_back();
  std::unique_ptr<LazyScores> source = lazy ? brackets(arms) : nullptr;
  if (!source) return few ? select_one_by_one(arms, count) : Policy::select_top(arms, count);

  ScoreTable table;
  table.reset(tolerance(), [&](Index i) { return score(row_of(arms, i)); });
  table.add(std::move(source), arms.rows());
  return table.best_several(count);
}

std::vector<Index> Optimistic::select_one_by_one(const RowsView& arms, Index count) {
  RowMatrix rest = arms;
  std::vector<Index> indices(arms.rows()), chosen;
  std::iota(indices.begin(), indices.end(), 0);
  while (Index(chosen.size()) < count) {
    const Index left = Index(indices.size()), i = select(RowsView(rest.data(), left, dim()));
    chosen.push_back(indices[i]);
    indices.erase(indices.begin() + i);
    std::copy(rest.data() + (i + 1) * dim(), rest.data() + left * dim(), rest.data() + i * dim());
  }
  return chosen;
}

}  // namespace anyglm
