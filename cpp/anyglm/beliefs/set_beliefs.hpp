// Beliefs about arms that share one parameter: a confidence set, which others may share too.
#pragma once

#include "anyglm/beliefs/beliefs.hpp"
#include "anyglm/beliefs/inner_points.hpp"
#include "anyglm/beliefs/wider_space.hpp"
#include "anyglm/sets/ellipsoidal_set.hpp"

namespace anyglm {

class SetBeliefs : public Beliefs {
 public:
  explicit SetBeliefs(std::shared_ptr<ConfidenceSet> set) : set_(std::move(set)) {}

  ConfidenceSet& set() { return *set_; }
  // The fit of the set's rows. It is kept up from the first call on.
  RunningFit& running_fit();
  WiderSpace& wider_space() { return wider_ ? *wider_ : wider_.emplace(*set_); }
  // Null unless a point of the set is known without solving.
  InnerPoints* inner_points() {
    return inner_.find_centre(*set_, running_fit()) ? &inner_ : nullptr;
  }

  ObjectLock& lock() override { return set_->lock(); }
  Index dim() const override { return set_->dim(); }
  double tolerance() const override { return set_->tolerance(); }
  void update(const Batch& batch) override { learn(batch, batch); }
  std::optional<bool> covers(const VectorView& theta) override { return set_->covers(theta); }
  void offer(const RowsView& arms, Offer& out) override;
  Columns* columns() override {
    return fit_ && fit_->columns() ? running_fit().columns() : nullptr;
  }
  void keep_fit() override;
  // The set is archived by its owner.
  void archive(Archive& archive) override;

  // Whether the set is empty. The first time that it is, `warning` says so.
  bool falls_back(const char*& warning);
  double greedy_score(const VectorView& x) { return x.dot(set_->fit().point.theta); }
  Index best_greedily(const RowsView& rows);

  // The upper end h(x) of a set that is not empty: with the parameter behind it, alone, for several
  // rows, and as brackets, which are null if the set has none.
  virtual Maximum optimum(const VectorView& x) { return set_->maximize(x); }
  virtual double score(const VectorView& x);
  virtual void scores(const RowsView& rows, double* out);
  virtual std::unique_ptr<LazyScores> brackets(const RowsView& rows);
  // The first row whose upper end is within tolerance / 2 of the highest.
  Index best(const RowsView& rows);
  // Whether the parameter behind an upper end always lies in the space.
  virtual bool respects_space() const { return true; }

  // Each of the rows that `offer` made of these inputs, less the leader's.
  virtual void subtract(const RowsView&, const RowsView& rows, Index leader, RowMatrix& out) {
    out = rows.rowwise() - rows.row(leader);
  }

  // The record of the brackets that `best` relied on, for tests.
  Shortlist& audit() { return shortlist_; }

 protected:
  // `samples` are the same rows as the likelihood stores them.
  void learn(const Batch& batch, const Batch& samples);

 private:
  bool is_whole_space() const;
  virtual void shortlist(const RowsView& rows, Shortlist& out) { set_->shortlist(rows, out); }

  std::shared_ptr<ConfidenceSet> set_;
  Shortlist shortlist_;
  std::unique_ptr<LazyEllipsoid> greedy_;
  std::optional<RunningFit> fit_;
  InnerPoints inner_;
  std::optional<WiderSpace> wider_;
  bool warned_ = false;
};

// For OFUGLB-e: the ends are the ellipsoid's closed form, which ignores the space.
class ClosedFormBeliefs final : public SetBeliefs {
 public:
  explicit ClosedFormBeliefs(const std::shared_ptr<EllipsoidalSet>& set)
      : SetBeliefs(set), ellipsoid_(*set) {}

  Maximum optimum(const VectorView& x) override;
  double score(const VectorView& x) override { return ellipsoid_.closed_form(x); }
  void scores(const RowsView& rows, double* out) override {
    for (Index i = 0; i < rows.rows(); ++i) out[i] = score(row_of(rows, i));
  }
  std::unique_ptr<LazyScores> brackets(const RowsView&) override { return nullptr; }
  bool respects_space() const override { return false; }

 private:
  void shortlist(const RowsView& rows, Shortlist& out) override {
    ellipsoid_.shortlist_by_closed_form(rows, out);
  }

  EllipsoidalSet& ellipsoid_;
};

}  // namespace anyglm
