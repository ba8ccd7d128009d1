#include "anyglm/serving/exploring.hpp"

#include <map>

#include "anyglm/common/errors.hpp"

namespace anyglm {

Exploration::Exploration(double epsilon) : epsilon_(epsilon) {
  if (!(epsilon >= 0 && epsilon <= 1)) fail("epsilon must lie between 0 and 1, got ", epsilon);
}

void Exploration::perturb(Index* choices, Index count, Index arms) {
  Random random = random_;  // a failed allocation uses up no draw
  if (random.uniform() < epsilon_) {
    // The first steps of a Fisher-Yates shuffle, which keeps only the places that it has changed.
    std::map<Index, Index> moved;
    const auto at = [&](Index place) -> Index& {
      return moved.emplace(place, place).first->second;
    };
    for (Index i = 0; i < count; ++i) {
      std::swap(at(i), at(i + random.below(arms - i)));
      choices[i] = at(i);
    }
  }
  random_ = random;
}

Index Exploring::select(const RowsView& arms) {
  Index choice = policy_.select(arms);
  const std::lock_guard<ObjectLock> guard(exploration_.lock());
  exploration_.perturb(&choice, 1, arms.rows());
  return choice;
}

}  // namespace anyglm
