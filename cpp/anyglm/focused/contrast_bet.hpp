// A bet on A(theta) = sum v_s w_s mu(x_s.theta), with weights that keep its gradient along one
// contrast c, so that to first order the other coefficients do not matter.
//
// In the guide's coordinates a row is xi, the contrast's direction is e, and b is the part of the
// gradient so far that lies across e. A row with information i = w mu' / g gets
//
//   v = xi.e / scale - k xi.b / (1 + k i ||xi across e||^2),
//
// clipped. Weights that use only x_s, w_s and earlier rows are all valid.
#pragma once

#include "anyglm/focused/guide.hpp"
#include "anyglm/focused/response_law.hpp"
#include "anyglm/focused/row_log.hpp"

namespace anyglm {

class ContrastBet {
 public:
  // `dim` is that of the first guide.
  explicit ContrastBet(Index dim) : aim_{Vector::Zero(dim), Vector::Zero(dim), Vector::Zero(dim)} {}

  const Ledger& ledger() const { return ledger_; }
  const std::vector<double>& weights() const { return weights_; }
  double largest_weight() const { return largest_weight_; }

  struct Aim {
    Vector direction, imbalance;  // e and b
    Vector gradient;              // of A / g, in the rows' coordinates and the ledger's units
    double inverse_scale = 0;     // 0 while the rows say little about the contrast
    Index recounted_rows = 0;
  };

  // The aim under a guide that was just fitted to all the rows that have weights. If they are
  // `reframed`, their coordinates are not those of the last aim.
  Aim aim_for(const Vector& contrast, const Guide& guide, const RowLog& rows, bool reframed,
              const Family& family, const ResponseLaw& law) const;
  void adopt(Aim aim) noexcept { aim_ = std::move(aim); }

  // One row as the guide sees it.
  struct Row {
    Batch x;
    VectorView whitened;
    double squared_length, w, r, guess, information;
  };

  // After `reserve`, taking rows cannot fail.
  void reserve(Index rows);
  void take(const Row& row, const ResponseLaw& law);

 private:
  double weigh(const Row& row, double along) const;

  Aim aim_;
  Ledger ledger_;
  std::vector<double> weights_;
  double largest_weight_ = 0;
};

}  // namespace anyglm
