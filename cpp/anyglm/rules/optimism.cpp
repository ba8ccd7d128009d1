#include "anyglm/rules/optimism.hpp"

#include <numeric>

#include "anyglm/lazy/tuning.hpp"
#include "anyglm/policies/policy.hpp"

namespace anyglm {
namespace {

// One set's own screen is a faster way to its best row than a table of brackets.
bool can_screen(Offer& arms) { return arms.is_shared() && !arms.has_pending(); }

Index screen(Offer& arms, const RowsView& rows) {
  const Offer::Part& part = arms.part(0);
  return arms.falls_back(part) ? part.known->best_greedily(rows) : part.known->best(rows);
}

std::vector<Index> screen_one_by_one(Offer& arms, Index count) {
  RowMatrix rest = arms.part(0).rows;
  const Index dim = rest.cols();
  std::vector<Index> indices(rest.rows()), chosen;
  std::iota(indices.begin(), indices.end(), 0);
  while (Index(chosen.size()) < count) {
    const Index left = Index(indices.size()), i = screen(arms, RowsView(rest.data(), left, dim));
    chosen.push_back(indices[i]);
    indices.erase(indices.begin() + i);
    std::copy(rest.data() + (i + 1) * dim, rest.data() + left * dim, rest.data() + i * dim);
  }
  return chosen;
}

}  // namespace

void Optimism::scores(Offer& arms, double* out) {
  for (const Offer::Part& part : arms.parts()) {
    if (!arms.falls_back(part)) {
      part.known->scores(part.rows, out);
    } else {
      for (Index i = 0; i < part.rows.rows(); ++i) {
        out[i] = part.known->greedy_score(row_of(part.rows, i));
      }
    }
    out += part.rows.rows();
  }
}

Index Optimism::select(Offer& arms) {
  return can_screen(arms) ? screen(arms, arms.part(0).rows) : select_by_table(arms, 1).front();
}

std::vector<Index> Optimism::select_by_table(Offer& arms, Index count) {
  arms.tabulate_upper_ends(table_);
  return table_.best_several(count);
}

// Each pick is the choice among the arms that are left. For few picks in few dimensions the screen
// is the fastest way to them. For very many, every score is solved and they are sorted.
std::vector<Index> Optimism::select_top(Offer& arms, Index count) {
  namespace guess = tuning::ranking;
  if (!can_screen(arms)) return select_by_table(arms, count);
  if (count == 1) return {select(arms)};
  const bool few = count <= guess::kFewPicks;
  if (few && arms.row(0).size() < tuning::probe::kFromDim) return screen_one_by_one(arms, count);
  if (few || count * arms.size() <= guess::kMostComparisons) return select_by_table(arms, count);
  std::vector<double> solved(arms.size());
  scores(arms, solved.data());
  return best_scores(solved, count, arms.tolerance());
}

}  // namespace anyglm
