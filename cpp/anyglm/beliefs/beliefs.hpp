// What is known of the arms. Beliefs learn from rows, and describe any list of arms to a rule as an
// Offer. Beliefs that are put together, such as one set for each action, are again Beliefs, so a
// rule never asks which kind it has.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "anyglm/common/archive.hpp"
#include "anyglm/common/object_lock.hpp"
#include "anyglm/families/batch.hpp"

namespace anyglm {

class Offer;
struct Columns;

// Indices of the arms that may be chosen: at least one, in increasing order.
using Available = std::vector<Index>;

// A request that an object cannot serve, whatever its rows. Python sees a TypeError.
class Unsupported : public std::logic_error {
  using std::logic_error::logic_error;
};

// No method takes `lock()`, and only the updates check their arguments: callers do both.
class Beliefs {
 public:
  virtual ~Beliefs() = default;

  virtual ObjectLock& lock() = 0;
  // The length of an arm.
  virtual Index dim() const = 0;
  // Scores that differ by less than half of this are tied, and the lowest index wins.
  virtual double tolerance() const { return 0; }

  // Adds all the rows or none.
  virtual void update(const Batch& batch) = 0;

  // Positive if each action has its own parameter. A list of arms then has a row for each action,
  // and rows are learned with their actions. The count needs no lock.
  virtual Index actions() { return 0; }
  virtual void update_actions(const Batch& batch, const std::int64_t*) { update(batch); }

  // Whether the confidence set holds theta, if there is a set.
  virtual std::optional<bool> covers(const VectorView&) { return std::nullopt; }
  // Whether the band holds the arms' true means, if there is a band and no parameter.
  virtual std::optional<bool> covers_means(const RowsView&, const VectorView&) {
    return std::nullopt;
  }

  // Adds a part to the offer for each parameter behind these arms.
  virtual void offer(const RowsView&, Offer&) { fail<Unsupported>("there is no confidence set"); }

  // From now on, keeps up a running fit of the rows, for a rule that reads one.
  virtual void keep_fit() {}
  // The columns' statistics that these beliefs scale themselves by, if they do. Actions pool
  // theirs.
  virtual Columns* columns() { return nullptr; }

  virtual void archive(Archive& archive) = 0;
};

using BeliefsPtr = std::shared_ptr<Beliefs>;

}  // namespace anyglm
