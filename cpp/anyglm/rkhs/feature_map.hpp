// Turns an input x into a row (phi(x), eps(x)) such that each f of norm at most S in the kernel's
// space has one (theta, t) in the ball of radius S with
//
//   |f(x) - phi(x).theta| <= t eps(x)    at every x.
//
// With Z the pivots and L L' = k(Z, Z) + nugget diag(k(Z, Z)), a pivot's phi is its row of L and
// its eps is 0. Elsewhere phi = L^-1 k(Z, x) and eps^2 = (1 + nugget) k(x, x) - ||phi||^2. The
// nugget outweighs all rounding, however ill-conditioned L is: see docs/theory/kernels.md.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "anyglm/common/archive.hpp"
#include "anyglm/rkhs/kernel_function.hpp"
#include "anyglm/rkhs/owned_batch.hpp"

namespace anyglm {

// It never changes, so threads and copies of a set share it without a lock.
class FeatureMap {
 public:
  // `cutoff` is as in `choose_pivots`.
  FeatureMap(KernelFunction kernel, const RowsView& points, double cutoff);
  // The map that `write` wrote. Another processor might have chosen other pivots.
  FeatureMap(KernelFunction kernel, const RowsView& points, Archive& saved);
  void write(Archive& archive) const;

  Index input_dim() const { return points_.cols(); }
  Index rank() const { return Index(pivots_.size()); }
  Index dim() const { return rank() + 1; }

  // These check their inputs, and call the kernel only for those that are not points.
  RowMatrix lift(const char* name, const RowsView& inputs) const;
  OwnedBatch lift(const Batch& batch) const;
  // Rows for f(first_i) - f(second_i).
  RowMatrix lift_differences(const RowsView& first, const RowsView& second) const;

 private:
  RowMatrix pivot_gram() const;
  bool factorize(const RowMatrix& gram);
  bool tabulate();
  std::optional<Index> find(const VectorView& input) const;
  double solve(const double* covariances, double variance, Index count, double* features) const;
  // Writes the rows of the inputs at these places. Returns the least eps^2 / (nugget k(x, x)).
  double compute(const RowsView& inputs, const std::vector<Index>& places, RowMatrix& rows) const;

  KernelFunction kernel_;
  RowMatrix points_;
  std::vector<Index> sorted_, pivots_;  // of the points
  double nugget_ = 0;
  RowMatrix factor_;  // L
  Vector last_gram_;  // k(z, Z) for the last pivot z, by which a change of kernel shows
  RowMatrix table_;   // the points' rows
};

using FeatureMapPtr = std::shared_ptr<const FeatureMap>;

// Turns the row of an input into that of f(input) - f(other). The two residuals add.
void subtract_lifted(double* row, const VectorView& other, bool same_input);

}  // namespace anyglm
