// Finds the best of a list of arms. The leader is the best under the MLE, and wins once the data
// put every other arm's excess over it below `slack`. Only that stopping rule bears on the
// guarantee.
//
// Samples are planned by a normal approximation. With v_j the variance of arm j's deficit and z_j
// that deficit in standard errors, the search plays the arm that most lowers
//
//   sum over j of  c_j v_j,        c_j = exp(-z_j^2 / 2) (1 + z_j) / v_j,
//
// which is about the fall in the chance of error. docs/theory/best-arm.md has more.
#pragma once

#include "anyglm/policies/information.hpp"
#include "anyglm/policies/policy.hpp"
#include "anyglm/policies/score_table.hpp"

namespace anyglm {

// The rules, apart from how the arms' parameters are held.
class BestArmSearch : public Policy {
 public:
  explicit BestArmSearch(double slack);

  std::optional<Index> winner(const RowsView& arms, double slack);

  // For callers whose samples are not the arms: returns the leader, and writes each arm's c.
  // They are all 0 if there is a winner, or the set is empty.
  Index plan(const RowsView& arms, double* weights);

  // What a row at each arm would gain; once there is a winner, 1 for it and 0 for the rest.
  void scores(const RowsView& arms, double* out) final;
  Index select(const RowsView& arms) final;
  void archive(Archive& archive) final;

  // The rows that had been seen when `select` first met a winner.
  std::optional<Index> stopped_at() const { return stopped_at_; }

 protected:
  struct Challenger {
    Index arm;
    double variance, errors, weight;  // v, z and c
  };
  using Challengers = std::vector<Challenger>;
  using Locks = std::vector<std::unique_lock<ObjectLock>>;

  // Starts a question, with the locks that it needs beside `lock()`.
  virtual Locks hold(const RowsView&) { return {}; }
  virtual Index rows_seen() = 0;
  virtual bool is_refuted() = 0;
  virtual double estimate(const RowsView& arms, Index arm) = 0;

  // The other three are about differences from the leader that this was last given.
  virtual void compare_with(const RowsView& arms, Index leader) = 0;
  virtual double variance(const RowsView& arms, Index arm) = 0;
  virtual bool rules_out(const RowsView& arms, Index arm, double slack) = 0;
  // Adds to each arm's entry how far a row there would lower the sum of c v.
  virtual void add_gains(const RowsView& arms, const Challengers& challengers, double* out) = 0;

 private:
  Index rank(const RowsView& arms, double slack);
  void drop_leading_losers(const RowsView& arms, double slack);
  void weigh(const RowsView& arms);
  std::optional<Index> score(const RowsView& arms, double* out);

  double slack_;
  std::optional<Index> stopped_at_;
  std::vector<double> estimates_, gains_;
  Challengers challengers_;
};

// All the arms share one parameter.
class SharedSearch : public BestArmSearch {
 public:
  SharedSearch(std::shared_ptr<ConfidenceSet> set, double slack)
      : BestArmSearch(slack), set_(std::move(set)), information_(*set_) {}

  ObjectLock& lock() override { return set_->lock(); }
  Index dim() const override { return set_->dim(); }
  void update(const Batch& batch) override { set_->update(batch); }
  std::optional<bool> covers(const VectorView& theta) override { return set_->covers(theta); }

 protected:
  double estimate(const RowsView& arms, Index arm) override {
    return information_.estimate(row_of(arms, arm));
  }
  // Each arm less the leader, as directions of the set.
  virtual void subtract(const RowsView& arms, Index leader, RowMatrix& differences) {
    differences = arms.rowwise() - arms.row(leader);
  }
  void add_gains(const RowsView& arms, const Challengers& challengers, double* out) override;

 private:
  Index rows_seen() override { return set_->rows_seen(); }
  bool is_refuted() override { return set_->is_empty(); }
  void compare_with(const RowsView& arms, Index leader) override;
  double variance(const RowsView&, Index arm) override {
    return information_.variance(row_of(view(differences_), arm));
  }
  bool rules_out(const RowsView& arms, Index arm, double slack) override;
  std::shared_ptr<ConfidenceSet> set_;
  Information information_;
  RowMatrix differences_;
  ScoreTable excess_;
};

}  // namespace anyglm
