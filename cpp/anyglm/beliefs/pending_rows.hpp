// Decisions that wait for their rewards, counted as rows whose response is their fitted mean.
// Such rows leave a fit where it is, and shrink the standard error of x.theta by the factor
//
//   rho(x) = sqrt( x' (V^-1 + P)^-1 x / x'Vx ),
//
// with V the fit's covariance and P the Hessian of the pending rows. Nothing here enters a
// confidence set, or bears on its guarantee.
#pragma once

#include <algorithm>
#include <deque>

#include "anyglm/beliefs/running_fit.hpp"
#include "anyglm/beliefs/score_table.hpp"
#include "anyglm/linalg/shifted_system.hpp"

namespace anyglm {

// Keeps the share rho of a score's lead over the fit, and the share `kept` of the fit itself. It
// rises with the score, and no faster.
struct Narrowing {
  double fit, rho;
  double error = 0;  // the standard error of the fit, from the learned rows
  double kept = 1;

  double operator()(double score) const {
    return score < fit ? kept * score : kept * fit + rho * (std::min(score, kBeyondScores) - fit);
  }
  double inverse(double value) const {
    return value < kept * fit ? value / kept : fit + (value - kept * fit) / rho;
  }
};

// Narrowing alone would end in greedy play on a fit that the pending rows have not improved. So
// the gaps between the fits shrink with the widths of the arms that may be the best.
void shrink_gaps(std::vector<Narrowing>& arms);

class PendingRows {
 public:
  void add(const VectorView& x, double exposure) { rows_.push_back({x, exposure}); }
  void remove_oldest();
  void clear();

  // Comes before the others. The rows' curvatures are taken at the fit's anchor, so that they last
  // until its next refit. `guess` is what they narrow.
  void refresh(const Family& family, RunningFit& fit, Approximation& guess);
  // (V^-1 + P)^-1 x.
  void multiply(const VectorView& x, Vector& image);
  Narrowing narrowing(const VectorView& x);

 private:
  struct Row {
    Vector x;
    double exposure;
    double curvature = 0;  // its weight in `hessian_`
  };

  void add_to_hessian(const Row& row, double sign);
  void forget_sums();

  std::deque<Row> rows_;
  std::size_t counted_ = 0;    // the oldest rows, which are in `hessian_`
  Matrix hessian_;             // P
  double removed_ = 0;         // the trace that has been taken out of it again
  double least_diagonal_ = 0;  // of V^-1 + P
  Vector anchor_, input_, image_;
  double dispersion_ = 0;

  Approximation* guess_ = nullptr;
  Matrix covariance_, precision_, total_;  // V, its inverse, and that plus P
  std::optional<DenseSystem<kAnyDim>> system_;
  bool is_factored_ = false;
};

}  // namespace anyglm
