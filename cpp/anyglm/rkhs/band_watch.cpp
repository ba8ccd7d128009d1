#include "anyglm/rkhs/band_watch.hpp"

#include "anyglm/beliefs/offer.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/linalg/shifted_system.hpp"

namespace anyglm {
namespace {

// The witness is a ridge fit, in which a row errs by its eps and by this share of its length.
constexpr double kExactRow = 3e-7;
constexpr int kWitnessRefinements = 4;

}  // namespace

// The inverse of the link, cut off at a value beyond every end.
double BandWatch::predictor(double mean, double reach) const {
  double low = -2 * reach - 1, high = -low;
  for (int halvings = 0; halvings < 60; ++halvings) {
    const double middle = (low + high) / 2;
    (set_.family().mean(middle) < mean ? low : high) = middle;
  }
  poll_interrupt(2000);
  return high;
}

void BandWatch::seek_witness() {
  const Index count = rows_.rows(), rank = rows_.cols() - 1;
  const auto features = rows_.leftCols(rank);
  const double exact = square(kExactRow) * rows_.rowwise().squaredNorm().maxCoeff();
  const Vector weights = (rows_.col(rank).array().square() + exact).inverse();
  Matrix precision = Matrix::Identity(rank, rank);
  for (Index i = 0; i < count; ++i) {
    precision.noalias() += weights[i] * features.row(i).transpose() * features.row(i);
    poll_interrupt(precision.size());
  }
  if (!precision.allFinite()) return;
  DenseSystem<kAnyDim> system(rank);
  system.reset(precision);
  system.shift(0);
  Vector theta = Vector::Zero(rank), misfit = values_, pull, step;
  for (int steps = 0; steps < kWitnessRefinements; ++steps) {
    pull = features.transpose() * weights.cwiseProduct(misfit) - theta;
    system.solve(pull, step);
    theta += step;
    misfit = values_ - features * theta;
  }
  const double t = std::sqrt(square(set_.space().radius()) - theta.squaredNorm());
  if (!(misfit.array().abs() <= t * rows_.col(rank).array() + set_.tolerance()).all()) return;
  theta.conservativeResize(rank + 1);
  theta[rank] = 0;
  witness_ = theta;
}

bool BandWatch::holds(const RowsView& rows, const VectorView& means) {
  if (set_.is_empty()) return false;
  if (means.size() != means_.size() || rows != rows_ || means != means_) {
    means_.resize(0);
    rows_ = rows;
    values_.resize(means.size());
    for (Index i = 0; i < means.size(); ++i) {
      values_[i] = predictor(means[i], set_.space().radius() * rows.row(i).norm());
    }
    sought_ = false;
    witness_.reset();
    means_ = means;
  } else if (!sought_) {
    sought_ = true;
    seek_witness();
  }
  if (witness_ && set_.covers(view(*witness_))) return true;

  directions_.resize(2 * rows.rows(), rows.cols());
  write_both_directions(rows, directions_.data());
  ends_.reset(set_.tolerance(),
              [this](Index i) { return set_.maximize(row_of(view(directions_), i)).value.upper; });
  ends_.add(set_.scores(view(directions_)), directions_.rows());
  for (Index i = 0; i < directions_.rows(); ++i) {
    if (ends_.is_below(i, (i % 2 ? -1 : 1) * values_[i / 2] - set_.tolerance())) return false;
  }
  return true;
}

}  // namespace anyglm
