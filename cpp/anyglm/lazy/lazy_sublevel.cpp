#include "anyglm/lazy/lazy_sublevel.hpp"

#include "anyglm/lazy/contest.hpp"

namespace anyglm {
namespace {

template <int D>
class Lazy final : public LazySublevel {
 public:
  Lazy(const Likelihood& likelihood, const Space& space) : ladder_(likelihood, space) {}

  std::optional<bool> has_point(Level level) override {
    if (level.above_least_loss) return true;
    KnownSet<D>& known = ladder_.known;
    known.update(level);
    do {
      if (known.least_loss().upper < level.value - margin::close_call(level.value)) return true;
      if (known.least_loss().lower > level.value + margin::close_call(level.value)) return false;
    } while (known.tighten());
    return std::nullopt;
  }

  std::optional<bool> admits(const Bracket& loss, Level level) override {
    KnownSet<D>& known = ladder_.known;
    known.update(level);
    do {
      const Bracket bound = level.given(known.least_loss());
      if (loss.upper <= bound.lower) return true;
      if (loss.lower > bound.upper + margin::close_call(bound.upper) + 2 * loss.width())
        return false;
    } while (known.tighten());
    return std::nullopt;
  }

  void shortlist(const RowsView& arms, Level level, double tolerance, Shortlist& out) override {
    ladder_.known.update(level);
    ladder_.screen.run(ladder_.known.outer(), arms, beaten_margin(tolerance), out);
    if (out.arms.size() > 1) Contest<D>(ladder_, arms, tolerance, out).run();
  }

  std::unique_ptr<LazyScores> scores(const RowsView& arms, Level level, double tolerance) override {
    ladder_.known.update(level);
    return std::make_unique<AllScores<D>>(ladder_, arms, tolerance);
  }

  std::unique_ptr<LazySublevel> sibling() override {
    return std::make_unique<Lazy>(ladder_.likelihood, ladder_.space);
  }

 private:
  Ladder<D> ladder_;
};

}  // namespace

std::unique_ptr<LazySublevel> LazySublevel::create(const Likelihood& likelihood,
                                                   const Space& space) {
  if (space.is_disc()) return std::make_unique<Lazy<2>>(likelihood, space);
  return std::make_unique<Lazy<kAnyDim>>(likelihood, space);
}

}  // namespace anyglm
