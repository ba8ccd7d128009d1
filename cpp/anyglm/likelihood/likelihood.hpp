// The negative log-likelihood of the rows so far,
//
//   L(theta) = sum_s (w_s m(z_s) - r_s z_s) / g,    z_s = x_s.theta + shift,
//
// over the rows as the family stores them. likelihood.cpp stores and compacts them,
// likelihood_passes.cpp evaluates them, and likelihood_errors.cpp bounds the rounding.
//
// All solvers work with L - offset(). The offset is the least possible loss of the Gaussian rows
// and of the heavy rows; left in, it would take the digits that tell parameters apart.
#pragma once

#include <array>
#include <functional>

#include "anyglm/common/archive.hpp"
#include "anyglm/families/batch.hpp"
#include "anyglm/kernel/dispatch.hpp"
#include "anyglm/likelihood/expansion.hpp"
#include "anyglm/likelihood/rough_rows.hpp"
#include "anyglm/likelihood/row_store.hpp"

namespace anyglm {

class Likelihood {
 public:
  enum Storage { kCompactRows, kKeepRows };
  Likelihood(FamilyPtr family, Index dim, Storage storage = kCompactRows);

  const Family& family() const { return *family_; }
  Index dim() const { return light_.dim(); }
  Index rows_seen() const { return rows_seen_; }
  Index rows_stored() const { return light_.size() + heavy_.size(); }
  Wide offset() const { return offset_; }
  double offset_error() const;

  // Rows are stored by their nonzeros if the first came so. Gaussian ones are then never folded.
  bool is_sparse() const { return light_.is_sparse(); }

  // The stored rows, if none is heavy and nothing was rounded in storing them; otherwise null.
  const RowStore* exact_rows() const {
    const bool as_given = family_->is_canonical() && !family_->is_quadratic();
    return as_given && heavy_.size() == 0 && roundings_ == 0 ? &light_ : nullptr;
  }

  // X, the largest ||x_s||, and the largest |x_sj| in each column.
  double largest_norm() const { return largest_norm_; }
  const Vector& column_scales() const { return column_scales_; }

  // R, or infinity if the family has none.
  double concordance() const { return concordance_; }

  // A bound on max_s |x_s.step|.
  template <class Derived>
  double largest_change(const Eigen::MatrixBase<Derived>& step) const {
    return std::min(largest_norm_ * step.norm(), column_scales_.dot(step.cwiseAbs()));
  }

  // Adds checked rows, all or none. The stored form depends on the rows and their order alone.
  void append(const Batch& batch);

  // Brings expansion points up to date. Points that are equally far behind share one sweep.
  void catch_up(const ExpansionRef* points, int count) const;
  template <int D>
  void catch_up(Expansion<D>& point) const {
    if (point.epoch == epoch_ && point.rows + point.heavy_rows == rows_stored()) return;
    const ExpansionRef ref = point.ref();
    catch_up(&ref, 1);
  }

  // Whether the rows behind a tally are still the first of the stored rows, and none is heavy.
  bool can_resume(const Tally& tally) const { return tally.epoch == epoch_ && !has_heavy_rows(); }
  bool has_heavy_rows() const { return heavy_.size() > 0; }

  // Fills `rest` with the sums over the rows after those of `head`, which can be resumed.
  void sum_rows_after(const Tally& head, Expansion<kAnyDim>& rest) const;

  bool has_rough_pass() const { return passes_ && passes_->rough_loss && !is_sparse(); }

  // For a caller that will make many rough passes: half as much memory again makes them faster.
  void keep_rough_rows() const { rough_.keep(); }

  // How much further the tangent plane of a kRoughGradient point with these sums and a norm of at
  // most `size` may be from a true one, at this distance from the point. Infinite if the family has
  // no rough pass, or the numbers are beyond its range.
  double rough_error(const kernel::Sums& sums, double size, double distance) const;

  // L - offset() at one parameter.
  Bracket loss_at(const VectorView& theta) const;

  // The steps D from theta with ||theta + D|| <= radius and ||D|| <= length. With a lower
  // triangular root, only those among them with |x.D| <= ||root x|| for every x.
  struct Reach {
    double radius, length;
    const Matrix* root = nullptr;
  };
  // Writes a d x d matrix W with L(theta + D) >= L(theta) + grad.D + D'WD / 2 within the reach. It
  // stays valid as rows are added. Only a floor that is not found row by row needs the Hessian.
  void curvature_floor(const double* theta, const double* hessian, Reach reach,
                       double* floor) const;
  bool has_floor_by_row() const { return passes_ && passes_->curvature_floor; }

  kernel::Spread spread_of(const Matrix& root) const;
  // Fills `point` with an upper bound on E L(theta) under a normal distribution; no offset is
  // taken off. See kernel::Passes::smoothed_loss.
  void smoothed_loss(const Matrix& root, Expansion<kAnyDim>& point) const;
  // The same bound for the row that was appended last. Adds to its gradient and leverage.
  double smoothed_last_row(const Vector& mean, const kernel::Spread& spread, Vector& gradient,
                           double& leverage) const;

  // Visits each stored row's x, which the family may have negated, with its stored exposure. With
  // `seen`, it skips the rows that an earlier call with the same tally visited, unless they have
  // been compacted since.
  void for_each_row(const std::function<void(const Vector&, double)>& visit,
                    Tally* seen = nullptr) const;

  // Column s is x_s times the root of the row's stiffness: about the curvature that it has where it
  // is fitted well, and at least that of one event.
  Matrix stiffened_rows() const;

  // These rows with each x replaced by an orthogonal image of it, all treated as heavy unless they
  // are many. It is not for adding more to, and its bounds leave out `fold_error`.
  Likelihood precise_copy(const std::function<Vector(const Vector&)>& image) const;

  // The light rows, then the heavy ones.
  std::array<const RowStore*, 2> stores() const { return {&light_, &heavy_}; }
  // These rows in `dim` other coordinates. `map` appends the image of each row, with its w and r.
  using RowMap = std::function<void(const RowStore& from, RowStore& to)>;
  Likelihood mapped(Index dim, const RowMap& map) const;

  // Bounds what Gaussian folds have changed L by, where L <= loss and |theta| <= extent entrywise.
  double fold_error(const double* extent, double loss) const;
  auto fold_norms() const { return gaussian_norms_.head(dim()); }

  // Every `stride`-th run of the rows that are not heavy. Runs of a whole block are read fastest.
  Likelihood sample(Index stride, Index run = 1) const;

  // For a part of these rows: an empty likelihood, and the way to add light row i of `from` to it.
  Likelihood without_rows() const { return {family_, dim(), kKeepRows}; }
  void append_stored(const Likelihood& from, Index i);

  void archive(Archive& archive);

 private:
  Index longest_row() const { return std::max(light_.longest_row(), heavy_.longest_row()); }
  void set_sparse(bool sparse) { light_.set_sparse(sparse), heavy_.set_sparse(sparse); }
  void append_row(const Batch& batch, Index i, TermRow row, double sign);
  void compact();
  void merge_rows();
  void fold_gaussian_rows();
  bool wants_precise_fold() const;
  double fold_backward_error() const;
  void add_heavy_rows(const ExpansionRef& point) const;
  void bound_errors(const ExpansionRef& point) const;
  double predictor_reach(const double* theta) const;
  double mapping_error(const kernel::Sums& sums, double reach) const;
  double add_smoothed(const kernel::Rows* spans, int count, const kernel::Spread& spread,
                      const kernel::Point& point) const;

  FamilyPtr family_;
  const kernel::Passes* passes_;  // null for a custom family
  double concordance_;
  RowStore light_, heavy_;
  mutable RoughRows rough_;
  bool last_row_heavy_ = false;
  Index rows_seen_ = 0;
  Index compact_at_;
  Index epoch_ = 0;
  Index folds_ = 0;
  bool folded_precisely_ = false;  // every fold so far was in extended precision
  Index roundings_ = 0;            // the most compactions that have rounded any one row
  double merged_size_ = 0;         // sum (w + |r|) / g at the last merge that rounded
  Wide offset_ = 0;
  bool is_wide_ = true;       // false if the offset and the folds may have been taken in doubles
  double promoted_loss_ = 0;  // the saturated loss of heavy rows that is not in the offset
  double largest_norm_ = 0;
  double exposure_ = 0;
  double mapped_responses_ = 0;  // sum r, if the family is not canonical
  Vector column_scales_;

  Vector gaussian_norms_;  // of the columns of sqrt(w) [X y] at the last compaction
};

}  // namespace anyglm
