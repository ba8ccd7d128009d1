// A set of parameters that holds the true one at all times at once, with probability 1 - delta.
// Its answers depend on its rows and their order alone: not on batching, nor on earlier questions.
#pragma once

#include <optional>

#include "anyglm/common/object_lock.hpp"
#include "anyglm/lazy/lazy_sublevel.hpp"
#include "anyglm/solve/maximize.hpp"

namespace anyglm {

struct SetSettings {
  FamilyPtr family;
  SpacePtr space;
  double delta;
  double tolerance = kDefaultTolerance;
  bool estimates_dispersion = false;  // only such a set may take a family that does not know it
  bool needs_bound = true;            // such a set refuses the unbounded space
};

// No method takes the lock, and only `update` checks its arguments: callers do both.
class ConfidenceSet {
 public:
  explicit ConfidenceSet(SetSettings settings);
  virtual ~ConfidenceSet() = default;

  ObjectLock& lock() { return lock_; }
  const Family& family() const { return *settings_.family; }
  const Space& space() const { return *settings_.space; }
  Index dim() const { return space().dim(); }
  double delta() const { return settings_.delta; }
  double tolerance() const { return settings_.tolerance; }

  // Adds all the rows or none.
  void update(const Batch& batch);

  // Rows with positive exposure.
  virtual Index rows_seen() const { return likelihood_.rows_seen(); }
  virtual const Likelihood& likelihood() { return likelihood_; }
  const Fit& fit();
  // Whether the space constrains the MLE, or without a bound, whether the loss has no minimum.
  virtual bool mle_on_boundary() { return space().on_boundary(view(fit().point.theta)); }
  // Holds the least loss, with the likelihood's offset put back.
  Bracket least_loss();

  // U of {L <= U}, less the likelihood's offset, if the set has that form.
  virtual std::optional<Level> sublevel() { return std::nullopt; }
  // The quadratic, if the set is an ellipsoid.
  virtual const Expansion<kAnyDim>* ellipsoid() { return nullptr; }
  // At least U less the least loss, if U is log(1/delta) plus a code length (Lemma 3.3), so that
  // two sets can be joined.
  virtual std::optional<double> joinable_depth() { return std::nullopt; }

  virtual double squared_radius() = 0;
  virtual bool is_empty() { return false; }
  virtual void contains(const RowsView& thetas, bool* inside) = 0;
  // The same answer for one parameter, but cheap when asked again after each new row.
  virtual bool covers(const VectorView& theta) = 0;

  // These four need a set that is not empty.
  virtual Maximum maximize(const VectorView& x) = 0;
  // The upper end of that value for each row.
  virtual void upper_ends(const RowsView& xs, double* out) {
    for (Index i = 0; i < xs.rows(); ++i) out[i] = maximize(row_of(xs, i)).value.upper;
  }
  virtual void shortlist(const RowsView& arms, Shortlist& out) = 0;
  // Brackets on each arm's maximum, which last until the next call. Null if there are none.
  virtual std::unique_ptr<LazyScores> scores(const RowsView&) { return nullptr; }

  // The largest x.theta with the loss at most a level of the caller's, which the MLE is within.
  virtual Maximum maximize_at(const VectorView& x, Level level);

  virtual void archive(Archive& archive) { likelihood_.archive(archive); }

 protected:
  // Takes checked rows, all or none.
  virtual void absorb(const Batch& batch) = 0;
  virtual Fit solve_fit() { return fit_mle(likelihood(), space()); }
  bool contains_one(const VectorView& theta);
  const FamilyPtr& shared_family() const { return settings_.family; }

 private:
  SetSettings settings_;
  ObjectLock lock_;
  std::optional<Fit> fit_;
  Index fitted_rows_ = -1;

 protected:
  Likelihood likelihood_;
};

}  // namespace anyglm
