#include "anyglm/rules/sieved.hpp"

#include "anyglm/policies/policy.hpp"

namespace anyglm {
namespace {

// About how many standard errors an upper end lies above the fit.
constexpr double kErrorsToAnEnd = 5;

}  // namespace

Sieved::Sieved(double alpha, double optimism)
    : alpha_(alpha), optimism_(optimism), favourite_(optimism), guard_(alpha) {
  if (!(alpha > 0 && alpha <= 1)) fail("alpha must be above 0 and at most 1, got ", alpha);
  if (!(optimism >= 0 && optimism <= 1e6)) {
    fail("optimism must lie between 0 and 1e6, got ", optimism);
  }
}

// A known point shows that the set is not empty, and costs less than asking it.
bool Sieved::plays_optimist(Offer& arms) const {
  const Offer::Part& first = arms.part(0);
  return alpha_ == 1 ||
         (arms.is_shared() && !first.known->inner_points() && arms.falls_back(first));
}

void Sieved::scores(Offer& arms, double* out) {
  if (plays_optimist(arms)) return optimist_.scores(arms, out);
  favourite_.start(arms), guard_.start(arms);
  const bool is_played = guard_.keeps(favourite_.best_of(guard_.offered()));
  for (Index i = 0; i < arms.size(); ++i) {
    out[i] = !guard_.keeps(i) ? -kInfinity : is_played ? favourite_.index(i) : guard_.upper_end(i);
  }
}

// The highest upper end ignores pending rows, and would get every decision until they are learned.
// So with them, the choice is the kept arm whose end is expected to be the highest afterwards.
Index Sieved::widest_kept(Offer& arms) {
  const std::vector<Index>& offered = guard_.offered();
  const std::vector<Narrowing>& narrowings = arms.narrowings();
  std::vector<double> ends;
  for (Index arm : offered) {
    const Narrowing& narrowing = narrowings[arm];
    ends.push_back(narrowing(narrowing.fit + kErrorsToAnEnd * narrowing.error));
  }
  for (Index place : best_scores(ends, Index(ends.size()), arms.tolerance())) {
    if (guard_.keeps(offered[place])) return offered[place];
  }
  return guard_.highest();
}

Index Sieved::choose(Offer& arms) {
  if (guard_.offered().size() == 1) return guard_.offered().front();
  const Index arm = favourite_.best_of(guard_.offered());
  if (guard_.keeps(arm)) return arm;
  return arms.has_pending() ? widest_kept(arms) : guard_.highest();
}

Index Sieved::select(Offer& arms) {
  if (plays_optimist(arms)) return optimist_.select(arms);
  favourite_.start(arms), guard_.start(arms);
  return choose(arms);
}

std::vector<Index> Sieved::select_top(Offer& arms, Index count) {
  if (plays_optimist(arms)) return optimist_.select_top(arms, count);
  std::vector<Index> chosen = {select(arms)};
  while (Index(chosen.size()) < count) {
    guard_.withdraw(chosen.back());
    chosen.push_back(choose(arms));
  }
  return chosen;
}

}  // namespace anyglm
