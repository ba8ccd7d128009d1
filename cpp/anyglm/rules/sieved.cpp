#include "anyglm/rules/sieved.hpp"

namespace anyglm {

Sieved::Sieved(double alpha, double optimism) : alpha_(alpha), optimism_(optimism) {
  if (!(alpha > 0 && alpha <= 1)) fail("alpha must be above 0 and at most 1, got ", alpha);
  if (!(optimism >= 0 && optimism <= 1e6)) {
    fail("optimism must lie between 0 and 1e6, got ", optimism);
  }
}

bool Sieved::plays_optimist(Offer& arms) const {
  return alpha_ == 1 || (arms.is_shared() && arms.falls_back(arms.part(0)));
}

void Sieved::prepare(Offer& arms) {
  arms.tabulate_both_ends(sieve_.ends());
  sieve_.offer(arms.size(), alpha_);
  arms.tabulate(
      ranking_,
      [&](Offer::Part& part) { return part.known->small_set(optimism_).scores(part.rows); },
      [this, &arms](Index i) {
        return arms.part(i).known->small_set(optimism_).score(arms.row(i));
      });
}

void Sieved::scores(Offer& arms, double* out) {
  if (plays_optimist(arms)) return optimist_.scores(arms, out);
  prepare(arms);
  for (Index i = 0; i < arms.size(); ++i)
    out[i] = sieve_.keeps(i) ? ranking_.solved(i) : -kInfinity;
}

std::vector<Index> Sieved::select_top(Offer& arms, Index count) {
  if (plays_optimist(arms)) return optimist_.select_top(arms, count);
  prepare(arms);
  return sieve_.choose_several(
      [&](const auto& among) { return ranking_.best_of(among, count > 1); }, count);
}

}  // namespace anyglm
