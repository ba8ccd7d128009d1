// A rival whose scores are random. A choice uses up one draw; `scores` shows the next draw without
// using it, so that `select` is still the argmax of `scores`.
#pragma once

#include "anyglm/baselines/infinite_arms.hpp"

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

  Vector select_from(const Space& arms) final {
    ahead_ = random_;
    Vector arm = draw_arm(arms, ahead_);
    random_ = ahead_;
    return arm;
  }

  bool is_random() const final { return true; }
  void reseed(const Random::Seed& seed) final { random_ = Random(seed); }
  void archive(Archive& archive) override { random_.archive(archive); }

 private:
  virtual void draw_scores(const RowsView& arms, Random& random, double* out) = 0;
  virtual Vector draw_arm(const Space& arms, Random& random) = 0;
  // The choice that those scores would give, from the same random numbers, if it is found cheaply.
  virtual std::optional<Index> choose_quickly(const RowsView&, Random&) { return std::nullopt; }

  Random random_, ahead_;
};

// One that plays the best arm for a random parameter.
class SamplingRival : public RandomizedRival {
 public:
  using RandomizedRival::RandomizedRival;

 private:
  virtual Vector draw_parameter(Random& random) = 0;

  void draw_scores(const RowsView& arms, Random& random, double* out) final {
    const Vector theta = draw_parameter(random);
    for (Index i = 0; i < arms.rows(); ++i) out[i] = row_of(arms, i).dot(theta);
  }

  Vector draw_arm(const Space& arms, Random& random) final {
    return best_arm_for(arms, draw_parameter(random));
  }
};

}  // namespace anyglm
