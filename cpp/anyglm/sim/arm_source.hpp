// Where a bandit's arms come from.
#pragma once

#include "anyglm/policies/policy.hpp"

namespace anyglm {

class ArmSource {
 public:
  struct Play {
    Index choice;  // -1 in an infinite arm set
    VectorView x;  // valid until the next round
    double best;   // the largest x.theta on offer
  };

  virtual ~ArmSource() = default;

  // Offers one round's arms to the policy.
  virtual Play play(Policy& policy, Index round, const VectorView& theta, Random& random) = 0;
};

class FiniteArmSource : public ArmSource {
 public:
  Play play(Policy& policy, Index round, const VectorView& theta, Random& random) final;

  // The round's checked arms, valid until the next call.
  virtual RowsView offer(Index round, Random& random) = 0;
};

// Arms uniform in the unit ball, or on its sphere if `unit`. They are drawn afresh in each round,
// or in round 0 alone if `fixed`.
class RandomArms final : public FiniteArmSource {
 public:
  RandomArms(Index count, Index dim, bool fixed, bool unit);
  RowsView offer(Index round, Random& random) override;

 private:
  static constexpr Index kArmsAtOnce = 32;
  bool fixed_, unit_;
  RowMatrix arms_, normals_;
};

// `count` arms a round from a table in the caller's memory, which repeats when it runs out.
class ScheduledArms final : public FiniteArmSource {
 public:
  ScheduledArms(const RowsView& table, Index count);
  RowsView offer(Index round, Random& random) override;

 private:
  RowsView table_;
  Index count_;
};

// The same ball or box of arms in every round.
class InfiniteArms final : public ArmSource {
 public:
  explicit InfiniteArms(SpacePtr arms);
  Play play(Policy& policy, Index round, const VectorView& theta, Random& random) override;

 private:
  SpacePtr arms_;
  Vector played_;
};

}  // namespace anyglm
