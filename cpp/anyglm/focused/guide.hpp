// A rough ridge fit to earlier rows, from which the next rows' weights and guesses are made. It is
// refreshed at moments that depend on the rows alone. Its quality changes only the width.
#pragma once

#include "anyglm/focused/row_log.hpp"
#include "anyglm/focused/whitener.hpp"

namespace anyglm {

class Guide {
 public:
  Guide(Index dim, double ridge, double concordance);

  double ridge;
  Index rows = 0;            // that it was fitted to
  Index unsettled_rows = 0;  // the most at which a fit has had to pass over them all again
  Vector theta;
  Whitener whitener;  // of H + ridge I

  // The fit to the first `count` rows.
  Guide refreshed(const RowLog& log, Index count, const Family& family) const;

  // Whether so many rows, whose leverages since the fit have this sum, call for a new fit.
  bool is_stale(Index rows_now, double leverage) const;

 private:
  // The penalised loss's derivatives, at a point that moves only when theta has left it behind.
  struct Anchor {
    Vector theta, gradient;
    Matrix hessian;
    Index rows;

    bool finite() const { return std::isfinite(gradient.squaredNorm()); }
  };

  double loss_at(const Vector& point, const RowLog& log, const Family& family) const;
  void move_anchor(const Vector& point);
  void catch_up(const RowLog& log, const Family& family);

  double concordance_, largest_norm_ = 0;
  Vector column_scales_;
  Anchor anchor_;
};

}  // namespace anyglm
