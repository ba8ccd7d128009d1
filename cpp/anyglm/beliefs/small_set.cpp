#include "anyglm/beliefs/small_set.hpp"

#include "anyglm/beliefs/information.hpp"
#include "anyglm/common/errors.hpp"

namespace anyglm {

namespace {

// Without optimism the set is that of the minimisers. This depth leaves the solvers room.
constexpr double kLeastSmallDepth = 1e-6;

}  // namespace

SmallSet::SmallSet(ConfidenceSet& set, double optimism) : set_(set), optimism_(optimism) {
  if (!(optimism >= 0 && optimism <= 1e6)) {
    fail("optimism must lie between 0 and 1e6, got ", optimism);
  }
}

Level SmallSet::level() {
  const double rows = double(set_.likelihood().rows_seen());
  return {std::max(kLeastSmallDepth, optimism_ * std::log(rows + 3)) * relative_dispersion(set_),
          true};
}

LazySublevel& SmallSet::lazy() {
  if (!lazy_) lazy_ = set_.solver_for_another_level();
  return *lazy_;
}

double SmallSet::score(const VectorView& x) {
  const Level bound = level();
  return maximize_over_sublevel(set_.likelihood(), set_.space(), set_.fit(), bound, x,
                                set_.tolerance())
      .value.upper;
}

std::unique_ptr<LazyScores> SmallSet::scores(const RowsView& arms) {
  const Level bound = level();
  return lazy().scores(arms, bound, set_.tolerance());
}

Index SmallSet::best(const RowsView& arms) {
  const Level bound = level();
  lazy().shortlist(arms, bound, set_.tolerance(), shortlist_);
  return shortlist_.resolve([&](Index i) { return score(row_of(arms, i)); }, set_.tolerance());
}

}  // namespace anyglm
