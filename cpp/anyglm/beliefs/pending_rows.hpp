// Decisions that wait for their rewards, counted as rows whose response is their fitted mean.
// Such rows leave a fit where it is, and shrink the standard error of x.theta by the factor
//
//   rho(x) = sqrt( x' (A + P)^-1 x / x' A^-1 x ),    A = H + (d / r^2) I,
//
// with H and P the Hessians of the learned and the pending rows, and r the reach of the space from
// its middle. The fit has that ridge about the middle, since an MLE on the boundary would give the
// pending rows no weight. Nothing here enters a confidence set, or bears on its guarantee.
#pragma once

#include <algorithm>
#include <deque>

#include "anyglm/baselines/ridge_fit.hpp"
#include "anyglm/sets/confidence_set.hpp"

namespace anyglm {

// Keeps the share rho of a score's lead over the fit, and the share `kept` of the fit itself. It
// rises with the score, and no faster.
struct Narrowing {
  double fit, rho;
  double error = 0;  // the standard error of the fit, from the learned rows
  double kept = 1;

  double operator()(double score) const {
    return score < fit ? kept * score : kept * fit + rho * (score - fit);
  }
  double inverse(double value) const {
    return value < kept * fit ? value / kept : fit + (value - kept * fit) / rho;
  }
};

// Narrowing alone would end in greedy play on a fit that the pending rows have not improved. So
// the gaps between the fits shrink with the widths of the arms that may be the best.
void shrink_gaps(std::vector<Narrowing>& arms);

// No method takes the set's lock.
class PendingRows {
 public:
  // Takes over the rows that were pending for an earlier set, if there was one.
  PendingRows(std::shared_ptr<ConfidenceSet> set, const PendingRows* earlier);
  bool is_for(const ConfidenceSet& set) const { return &set == &set_; }

  bool empty() const { return rows_.empty(); }
  void add(const VectorView& x, double exposure);
  void remove_oldest();
  void clear();

  // Takes in the set's new rows. It comes before `narrowing`.
  void refresh();
  Narrowing narrowing(const VectorView& x);

  const Matrix& hessian() const { return hessian_; }

  // The point at which the Hessians are taken, which moves only when the fit has left it. It is all
  // that a choice depends on beside the rows.
  const Vector& anchor() const { return anchor_.theta; }
  void move_anchor(const Vector& theta);

 private:
  struct Row {
    Vector x;
    double exposure;
    double curvature = 0;  // its weight in `hessian_`
  };

  double step_from_anchor();
  void refit();
  void count_rows();
  void forget_sums();

  std::shared_ptr<ConfidenceSet> owner_;
  ConfidenceSet& set_;
  double ridge_;
  Vector tilt_;  // moves the ridge's centre to the middle of the space
  Expansion<kAnyDim> anchor_;
  Metric learned_;  // of A
  Vector fit_, gradient_;
  Index fitted_rows_ = -1;

  std::deque<Row> rows_;
  std::size_t counted_ = 0;  // the oldest rows, which are in `hessian_`
  Matrix hessian_;           // P
  double removed_ = 0;       // the trace that has been taken out of it again
  Metric with_pending_;      // of A + P
  bool is_factored_ = false;
};

}  // namespace anyglm
