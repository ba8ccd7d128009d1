// A rival whose scores are random. A choice uses up one draw; `scores` shows the next draw without
// using it, so that `select` is still the argmax of `scores`.
#pragma once

#include "anyglm/baselines/baselines.hpp"

namespace anyglm {

class RandomizedRival : public Rival {
 public:
  using Rival::Rival;

  void scores(const RowsView& arms, double* out) final {
    ahead_ = random_;
    draw_scores(arms, ahead_, out);
  }

  Index select(const RowsView& arms) final {
    ahead_ = random_;
    const std::optional<Index> quick = choose_quickly(arms, ahead_);
    const Index choice = quick ? *quick : Policy::select(arms);
    random_ = ahead_;
    return choice;
  }

  std::vector<Index> select_top(const RowsView& arms, Index count) final {
    std::vector<Index> chosen = Policy::select_top(arms, count);
    random_ = ahead_;
    return chosen;
  }

  void reseed(const Random::Seed& seed) final { random_ = Random(seed); }
  void archive(Archive& archive) override { random_.archive(archive); }

 private:
  virtual void draw_scores(const RowsView& arms, Random& random, double* out) = 0;
  // The choice that those scores would give, from the same random numbers, if it is found cheaply.
  virtual std::optional<Index> choose_quickly(const RowsView&, Random&) { return std::nullopt; }

  Random random_, ahead_;
};

}  // namespace anyglm
