// Optimism on an infinite arm set.
#include "anyglm/policies/arm_search.hpp"
#include "anyglm/rules/optimism.hpp"

namespace anyglm {
namespace {

// The upper end for the rows so far. While the set is empty, the MLE alone stands in for it.
class UpperEnd final : public SupportFunction {
 public:
  explicit UpperEnd(Offer& offer)
      : known_(*offer.part(0).known),
        set_(known_.set()),
        greedy_(offer.falls_back(offer.part(0))) {}

  Maximum maximize(const VectorView& x) override {
    if (!greedy_) return known_.optimum(x);
    const double value = known_.greedy_score(x);
    return {centre(), {value, value}, true, false};
  }

  // As `scores` gives it, to the last bit.
  double score(const VectorView& x) { return greedy_ ? known_.greedy_score(x) : known_.score(x); }

  Index select(const RowsView& arms) override {
    return greedy_ ? known_.best_greedily(arms) : known_.best(arms);
  }
  double tolerance() const override { return set_.tolerance(); }
  const Vector& centre() override { return set_.fit().point.theta; }
  bool is_point() const override { return greedy_; }

  const Space* space() const override {
    return greedy_ || known_.respects_space() ? &set_.space() : nullptr;
  }

  std::optional<Region> region() override {
    const double radius = space() ? space()->radius() : kInfinity, depth = set_.squared_radius();
    if (const auto* quadratic = set_.ellipsoid()) {
      return Region{nullptr, *quadratic, {depth / 2, depth / 2}, radius};
    }
    // Outside its space, the loss of a family with a bounded domain may not exist.
    if (!set_.sublevel() || !(set_.family().whole_line() || set_.space().is_ball())) {
      return std::nullopt;
    }
    // U is `depth` above the least loss, or above the fit's computed loss.
    const Fit& fit = set_.fit();
    const double error = 2 * kEpsilon * (std::abs(fit.point.loss) + std::abs(depth));
    const Bracket level = {std::min(fit.least_loss.lower, fit.point.loss) + depth - error,
                           std::max(fit.least_loss.upper, fit.point.loss) + depth + error};
    return Region{&set_.likelihood(), fit.point, level, radius};
  }

  const Likelihood* rows() override { return greedy_ ? nullptr : &set_.likelihood(); }
  bool covers(const VectorView& theta) override { return set_.covers(theta); }

 private:
  SetBeliefs& known_;
  ConfidenceSet& set_;
  bool greedy_;
};

}  // namespace

Vector Optimism::select_from(Offer& offer, const Space& arms) {
  UpperEnd support(offer);
  return search_arms(support, arms, false).arm;
}

BestArm Optimism::best_arm(Offer& offer, const Space& arms) {
  UpperEnd support(offer);
  const FoundArm found = search_arms(support, arms, true);
  const Bracket score = support.maximize(view(found.arm)).value;
  const double gap = std::max(found.ceiling, score.upper) - score.lower;
  return {found.arm, support.score(view(found.arm)), gap,
          gap <= offer.tolerance() * std::max(1.0, std::abs(score.lower))};
}

}  // namespace anyglm
