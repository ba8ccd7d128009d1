// A rule that picks one of the arms on offer and learns from the rewards.
#pragma once

#include <optional>
#include <vector>

#include "anyglm/common/object_lock.hpp"
#include "anyglm/common/random.hpp"
#include "anyglm/families/batch.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

// No method takes the lock, and only `update` checks its arguments: callers do both.
class Policy {
 public:
  virtual ~Policy() = default;

  virtual ObjectLock& lock() { return lock_; }
  virtual Index dim() const = 0;

  // Scores that differ by less than half of this are tied, and the lowest index wins.
  virtual double tolerance() const { return 0; }

  virtual void scores(const RowsView& arms, double* out) = 0;
  virtual Index select(const RowsView& arms);
  // The `count` best arms, best first.
  virtual std::vector<Index> select_top(const RowsView& arms, Index count);

  // An arm of a ball or a box. Only some policies can choose from one.
  virtual Vector select_from(const Space& arms);

  // Adds all the rows or none.
  virtual void update(const Batch& batch) = 0;

  // Positive if each action has its own parameter. `arms` then has a row for each action, and rows
  // are learned with their actions. The count needs no lock.
  virtual Index actions() { return 0; }
  virtual void update_actions(const Batch& batch, const std::int64_t*) { update(batch); }

  // Whether the policy's confidence set holds theta, if it has a set.
  virtual std::optional<bool> covers(const VectorView&) { return std::nullopt; }

  // Whether the policy's band holds the arms' true means, if it has a band and no parameter.
  virtual std::optional<bool> covers_means(const RowsView&, const VectorView&) {
    return std::nullopt;
  }

  virtual void reseed(const Random::Seed&) {}

  // A message for the user that has not been given yet, or null.
  virtual const char* take_warning() { return nullptr; }

  virtual void archive(Archive& archive) = 0;

 private:
  ObjectLock lock_;
  std::vector<double> scores_;
};

}  // namespace anyglm
