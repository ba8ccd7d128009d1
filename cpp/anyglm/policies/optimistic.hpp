// Plays the arm with the largest x.theta over a confidence set. If the set is empty it plays the
// best arm under the MLE, and says so once.
#pragma once

#include "anyglm/policies/policy.hpp"
#include "anyglm/sets/ellipsoidal_set.hpp"

namespace anyglm {

struct BestArm {
  Vector arm;
  double score;
  double gap;      // no arm beats this one by more
  bool converged;  // the arm is the best, to the tolerance
};

class Optimistic : public Policy {
 public:
  explicit Optimistic(std::shared_ptr<ConfidenceSet> set) : set_(std::move(set)) {}

  ConfidenceSet& set() { return *set_; }
  ObjectLock& lock() override { return set_->lock(); }
  Index dim() const override { return set_->dim(); }
  double tolerance() const override { return set_->tolerance(); }

  void scores(const RowsView& arms, double* out) override;
  Index select(const RowsView& arms) override;
  std::vector<Index> select_top(const RowsView& arms, Index count) override;
  Vector select_from(const Space& arms) override;
  void update(const Batch& batch) override { set_->update(batch); }
  std::optional<bool> covers(const VectorView& theta) override { return set_->covers(theta); }
  const char* take_warning() override;

  // The arm of `select_from`, with its certificate.
  BestArm best_arm(const Space& arms);

  // Selects, and gives the narrowest bracket that the choice relied on for each arm's score.
  Index select_audited(const RowsView& arms, std::vector<Bracket>& brackets);

  // How many brackets of all its choices came from the cubic model.
  Index cubic_readings() const { return shortlist_.cubic_readings; }

  // The set is archived by its owner.
  void archive(Archive& archive) override { archive.field("warned", warned_); }

 protected:
  // Whether the set is empty, so that play is greedy.
  bool falls_back();

 private:
  class Support;

  // The score with the parameter behind it, and whether that always lies in the space.
  virtual Maximum optimum(const VectorView& x) { return set_->maximize(x); }
  virtual bool respects_space() const { return true; }

  virtual double score(const VectorView& x) { return set_->maximize(x).value.upper; }
  virtual void score_all(const RowsView& arms, double* out) { set_->upper_ends(arms, out); }
  virtual std::unique_ptr<LazyScores> brackets(const RowsView& arms) { return set_->scores(arms); }
  std::vector<Index> select_one_by_one(const RowsView& arms, Index count);
  virtual void shortlist(const RowsView& arms, Shortlist& out) { set_->shortlist(arms, out); }
  double greedy_score(const VectorView& x) { return x.dot(set_->fit().point.theta); }

  std::shared_ptr<ConfidenceSet> set_;
  Shortlist shortlist_;
  std::unique_ptr<LazyEllipsoid> greedy_;
  bool warning_due_ = false, warned_ = false;
};

// OFUGLB-e: the ellipsoid's closed form, which ignores the space.
class ClosedFormOptimistic final : public Optimistic {
 public:
  explicit ClosedFormOptimistic(const std::shared_ptr<EllipsoidalSet>& set)
      : Optimistic(set), ellipsoid_(*set) {}

 private:
  Maximum optimum(const VectorView& x) override;
  bool respects_space() const override { return false; }
  double score(const VectorView& x) override { return ellipsoid_.closed_form(x); }
  void score_all(const RowsView& arms, double* out) override {
    for (Index i = 0; i < arms.rows(); ++i) out[i] = score(row_of(arms, i));
  }
  std::unique_ptr<LazyScores> brackets(const RowsView&) override { return nullptr; }
  void shortlist(const RowsView& arms, Shortlist& out) override {
    ellipsoid_.shortlist_by_closed_form(arms, out);
  }

  EllipsoidalSet& ellipsoid_;
};

}  // namespace anyglm
