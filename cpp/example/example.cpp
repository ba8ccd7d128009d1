// OFUMix on three arms with Bernoulli rewards, from C++ alone.
#include <cstdio>

#include "anyglm/beliefs/set_beliefs.hpp"
#include "anyglm/families/built_in.hpp"
#include "anyglm/rules/optimism.hpp"
#include "anyglm/rules/player.hpp"
#include "anyglm/sets/mixture_set.hpp"

int main() {
  using namespace anyglm;
  const SetSettings settings = {make_bernoulli(), std::make_shared<Space>(Space::ball(2, 4)), 0.05};
  const auto set = std::make_shared<MixtureSet>(settings, std::nullopt);
  Player policy(std::make_shared<Optimism>(), std::make_shared<SetBeliefs>(set));

  const Vector theta{{-1, 1.5}};
  const RowMatrix arms{{1, 0}, {0, 1}, {0.6, 0.6}};
  Random random(0);
  int plays_of_best = 0;
  for (int round = 0; round < 2000; ++round) {
    const Index arm = policy.select(view(arms));
    const double mean = 1 / (1 + std::exp(-arms.row(arm).dot(theta)));
    const double reward = random.uniform() < mean;
    policy.update(Batch(RowsView(&arms(arm, 0), 1, 2), &reward));
    plays_of_best += arm == 1;
  }

  const double upper = set->maximize(row_of(view(arms), 1)).value.upper;
  std::printf("The best arm was played %d times. Its log odds are at most %.2f.\n", plays_of_best,
              upper);
  return plays_of_best > 1500 && set->covers(view(theta)) ? 0 : 1;
}
