// The mode and the inverse Hessian of (the loss) + (the penalty of fit_prior.hpp), kept up as rows
// come. A row makes one rank-one update. Once the rows or their exposure have grown by a tenth,
// Newton steps on all the rows remove what those updates got wrong. So a row costs O(d^2) on
// average.
//
// The owner keeps the rows. If they all come through `learn`, the fit depends on them and their
// order alone. Rows that went past it are taken in by the next `refit`.
#pragma once

#include "anyglm/beliefs/approximation.hpp"
#include "anyglm/beliefs/fit_prior.hpp"
#include "anyglm/common/object_lock.hpp"

namespace anyglm {

class RunningFit final : public Approximation {
 public:
  // Both outlive the fit.
  RunningFit(const Family& family, const Space& space);

  // Whether `refit` must come before any other method, now that the owner has this many rows.
  bool is_due(Index rows) const { return is_due_ || rows != rows_; }
  void refit(const Likelihood& rows);

  // Learns checked rows, all or none. `rows` gives those before them, and `append` stores them.
  template <class Rows, class Append>
  void learn(const Batch& batch, Rows rows, Append append) {
    if (batch.size() == 1) {
      const Step step = prepare(batch, 0);
      append();
      return apply(step, batch, 0);
    }
    RunningFit next = after(batch, rows());
    append();
    *this = std::move(next);
  }

  const Vector& mean() override { return mean_; }
  const Matrix& covariance() override;
  void multiply(const VectorView& x, Vector& image) override;
  double variance(const VectorView& x) override;
  double variance_bound() override;
  double curvature() const override { return curvature_; }

  Matrix prior_precision() const { return prior_.precision(); }
  const Vector& prior_mean() const { return prior_.mean(); }
  // The family's, or an estimate if it is unknown.
  double dispersion() const { return dispersion_; }
  // The mean at the last refit, and the rows that there were then.
  const Vector& anchor() const { return anchor_; }
  Index anchor_rows() const { return anchor_rows_; }

  // What the prior is scaled to, or null if it needs no scale. The owner may put in more rows.
  Columns* columns() { return columns_ ? &*columns_ : nullptr; }

  void archive(Archive& archive);

 private:
  struct Step {
    RowEffect effect;
    double z, q;
  };

  Step prepare(const Batch& batch, Index i);
  void apply(const Step& step, const Batch& batch, Index i) noexcept;
  RunningFit after(const Batch& batch, const Likelihood& earlier) const;
  void solve(const Likelihood& rows);
  double estimate_dispersion(const Likelihood& rows, double loss) const;

  const Family* family_;
  const Space* space_;
  FitPrior prior_;
  std::optional<Columns> columns_;
  Vector mean_, anchor_, image_;
  Matrix covariance_;  // empty until it is needed, while it is the prior's
  double dispersion_, curvature_ = 0;
  Index rows_ = 0, anchor_rows_ = 0;
  double exposure_ = 0, anchor_exposure_ = 0;
  bool is_due_ = false;
};

// A running fit with rows of its own, for policies that have no confidence set.
class StandaloneFit {
 public:
  StandaloneFit(FamilyPtr family, SpacePtr space)
      : space_(std::move(space)),
        rows_(std::move(family), space_->dim()),
        fit_(rows_.family(), *space_) {}

  ObjectLock& lock() { return lock_; }
  Index rows_seen() const { return rows_.rows_seen(); }
  RunningFit& fit();
  void update(const Batch& batch);
  void archive(Archive& archive) { rows_.archive(archive), fit_.archive(archive); }

 private:
  SpacePtr space_;
  Likelihood rows_;
  RunningFit fit_;
  ObjectLock lock_;
};

}  // namespace anyglm
