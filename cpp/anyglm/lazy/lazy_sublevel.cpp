#include "anyglm/lazy/lazy_sublevel.hpp"

#include <utility>

#include "anyglm/lazy/contest.hpp"

namespace anyglm {
namespace {

template <int D>
class LadderScores final : public LazyScores {
 public:
  LadderScores(Ladder<D>& ladder, std::vector<Contender>& contenders, const RowsView& arms,
               double tolerance)
      : ladder_(ladder), contenders_(contenders), arms_(arms), tolerance_(tolerance) {
    ladder.screen().rotate(ladder.known().outer(), arms_);
    ladder.begin(arms_, unaudited_);
    contenders_.clear();
    for (Index arm = 0; arm < arms.rows(); ++arm) contenders_.push_back(ladder.start(arm));
  }

  Bracket bracket(Index arm) const override { return contenders_[arm].value; }
  double estimate(Index arm) const override { return contenders_[arm].estimate; }

  bool refine(Index arm, double enough) override {
    Contender& c = contenders_[arm];
    if (!is_open(c, tolerance_)) return false;
    ladder_.refine(c, enough);
    return true;
  }

  bool awaits_pass(Index arm) const override {
    return contenders_[arm].stage == Stage::kPass && is_open(contenders_[arm], tolerance_) &&
           ladder_.likelihood().rows_stored() >= tuning::ranking::kTogetherFromRows;
  }

  void refine_together(const std::vector<Index>& arms, double enough) override {
    Contender* batch[tuning::probe::kPerSweep];
    int count = 0;
    for (const Index& arm : arms) {
      batch[count++] = &contenders_[arm];
      if (count == tuning::probe::kPerSweep || &arm == &arms.back())
        ladder_.pass(batch, std::exchange(count, 0), enough);
    }
  }

 private:
  Ladder<D>& ladder_;
  std::vector<Contender>& contenders_;
  RowsView arms_;
  double tolerance_;
  Shortlist unaudited_;
};

template <int D>
class Lazy final : public LazySublevel {
 public:
  Lazy(const Likelihood& likelihood, const Space& space) : ladder_(likelihood, space) {}

  std::optional<bool> has_point(Level level) override {
    if (level.above_least_loss) return true;
    KnownSet<D>& known = ladder_.known();
    known.update(level);
    do {
      if (known.least_loss().upper < level.value - margin::close_call(level.value)) return true;
      if (known.least_loss().lower > level.value + margin::close_call(level.value)) return false;
    } while (known.tighten());
    return std::nullopt;
  }

  std::optional<bool> admits(const Bracket& loss, Level level) override {
    KnownSet<D>& known = ladder_.known();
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
    ladder_.known().update(level);
    ladder_.screen().run(ladder_.known().outer(), arms, beaten_margin(tolerance), out);
    if (out.arms.size() == 1) return;
    ladder_.begin(arms, out);
    Contest<D> contest(ladder_, arms, tolerance, contenders_);
    contest.enter(out.arms);
    contest.run(out);
  }

  std::unique_ptr<LazyScores> scores(const RowsView& arms, Level level, double tolerance) override {
    ladder_.known().update(level);
    return std::make_unique<LadderScores<D>>(ladder_, contenders_, arms, tolerance);
  }

 private:
  Ladder<D> ladder_;
  std::vector<Contender> contenders_;  // kept so that a round allocates nothing
};

}  // namespace

std::unique_ptr<LazySublevel> LazySublevel::create(const Likelihood& likelihood,
                                                   const Space& space) {
  if (space.is_disc()) return std::make_unique<Lazy<2>>(likelihood, space);
  return std::make_unique<Lazy<kAnyDim>>(likelihood, space);
}

}  // namespace anyglm
