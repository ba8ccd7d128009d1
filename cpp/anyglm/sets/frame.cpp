#include "anyglm/sets/frame.hpp"

#include <tuple>
#include <utility>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"
#include "anyglm/linalg/shifted_system.hpp"

namespace anyglm {
namespace {

constexpr Index kFrameTileRows = 256;

// A coordinate is summed twofold if its terms are typically this many times its value.
constexpr double kMostCancellation = 256;

// Guesses, which change only speed. A column's own share is the part of its mean square that the
// earlier columns do not explain. Whitening is repeated if one was too small to resolve.
constexpr double kResolvedShare = 1e-7, kSparseShare = 0.02;
constexpr int kMostWhitenings = 4;
constexpr double kLeastMeanSquare = 1e-32;

// The pivots with the fewest entries come first, and of equally many an intercept.
std::vector<Index> whitening_order(const RowSpan& span, const Likelihood& rows) {
  std::vector<Index> entries(span.dim()), order = span.pivots();
  for (const RowStore* store : rows.stores()) {
    for (Index i = 0; rows.is_sparse() && i < store->size(); ++i)
      store->for_each_entry(i, [&](Index j, double) { ++entries[j]; });
  }
  const RowsView anchors = span.anchors();
  std::vector<char> varies(span.dim());
  for (Index j : order) varies[j] = (anchors.col(j).array() != anchors(0, j)).any();
  std::sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::tuple(entries[a], varies[a], a) < std::tuple(entries[b], varies[b], b);
  });
  return order;
}

}  // namespace

Batch FramedRows::features() const {
  if (reader_) return {*reader_, nullptr};
  return {RowsView(dense_.data(), dense_.cols(), dense_.rows()), nullptr};
}

Frame::Frame(Index columns) : negated_(Matrix::Zero(1, columns)), careful_(Vector::Zero(1)) {
  list_careful_entries();
}

Frame::Frame(const RowSpan& span, const Likelihood& rows) : Frame(span.dim()) {
  sparse_ = rows.is_sparse();
  if (span.rank() == 0) return;
  const std::vector<Index> order = whitening_order(span, rows);
  negated_.setZero(span.rank(), span.dim());
  careful_.setZero(span.rank());
  Vector sizes = rows.column_scales().cwiseMax(margin::kLostTerms);  // of a typical entry
  for (Index k = 0; k < dim(); ++k) negated_(k, order[k]) = -std::exp2(-std::logb(sizes[order[k]]));
  list_careful_entries();

  for (int round = 0, done = false; !done && round < kMostWhitenings; ++round) {
    const Matrix squares = mean_square(rows);
    for (Index k = 0; round == 0 && k < dim(); ++k)
      sizes[order[k]] = std::sqrt(squares(k, k)) / -negated_(k, order[k]);
    done = whiten(squares);
    careful_ = ((negated_.cwiseAbs() * sizes).array() > kMostCancellation).cast<double>();
    list_careful_entries();
  }
  for (Index k = 0; k < dim(); ++k) log_determinant_ += std::log(-negated_(k, order[k]));
}

// Multiplies T by the inverse Cholesky factor of the rows' mean square, or for sparse rows by as
// little of it as will do. True if the frame needs no more.
bool Frame::whiten(const Matrix& squares) {
  poll_interrupt(dim() * negated_.size());
  DenseSystem<kAnyDim> system(dim());
  system.reset(squares);
  system.shift(0);
  Matrix root;
  system.inverse_root(root);
  const Vector shares =
      (root.diagonal().cwiseAbs2().cwiseProduct(squares.diagonal())).cwiseInverse();
  if (sparse_) {
    const Matrix sizes = root.cwiseAbs() * squares.diagonal().cwiseSqrt().asDiagonal();
    stretch_ = std::min(sizes.norm(), std::sqrt(sizes.colwise().sum().maxCoeff() *
                                                sizes.rowwise().sum().maxCoeff()));
    for (Index k = 0; k < dim(); ++k) {
      if (shares[k] < kSparseShare) continue;
      root.row(k).setZero();
      root(k, k) = 1 / std::sqrt(squares(k, k));
    }
  }
  Matrix product = Matrix::Zero(dim(), negated_.cols());
  subtract_product(root, negated_, product);
  negated_ = -product;
  return shares.minCoeff() >= (sparse_ ? kSparseShare : kResolvedShare);
}

void Frame::list_careful_entries() {
  by_column_.assign(negated_.cols(), {});
  for (Index j = 0; j < negated_.cols(); ++j) {
    for (Index k = 0; k < dim(); ++k) {
      if (negated_(k, j) != 0 && (sparse_ || careful_[k] != 0))
        by_column_[j].push_back({k, -negated_(k, j)});
    }
  }
  sums_.assign(dim(), {});
  is_touched_.assign(dim(), false);
  touched_.reserve(dim());
}

template <class Rows>
void Frame::apply_to(const Rows& rows, Index begin, Index count, FramedRows& images) const {
  // Hands over the careful coordinates of one row, in order. `take` must not throw.
  const auto sum_carefully = [&](Index i, auto take) {
    rows.for_each_entry(begin + i, [&](Index j, double x) {
      if (x == 0) return;
      for (const auto& [k, value] : by_column_[j]) {
        if (!std::exchange(is_touched_[k], true)) touched_.push_back(k);
        sums_[k].add_product(x, {value, 0});
      }
    });
    std::sort(touched_.begin(), touched_.end());
    for (Index k : touched_) take(k, std::exchange(sums_[k], {}).high), is_touched_[k] = false;
    touched_.clear();
  };

  images.reader_.reset();
  if (sparse_) {
    images.sparse_.truncate(0);
    for (Index i = 0; i < count; ++i) {
      images.sparse_.reserve(1, dim());
      sum_carefully(i, [&](Index k, double u) { images.sparse_.add_entry(k, u); });
      images.sparse_.end_row();
      if (i % kFrameTileRows == kFrameTileRows - 1) poll_interrupt(200 * kFrameTileRows);
    }
    images.reader_.emplace(images.sparse_.view(dim()));
    return;
  }
  images.dense_.setZero(dim(), count);
  const bool any_careful = careful_.any();
  for (Index first = 0; first < count; first += kFrameTileRows) {
    const Index size = std::min(kFrameTileRows, count - first);
    if (tile_.cols() < size) tile_.resize(negated_.cols(), size);
    tile_.leftCols(size).setZero();
    for (Index i = 0; i < size; ++i)
      rows.for_each_entry(begin + first + i, [&](Index j, double x) { tile_(j, i) = x; });
    subtract_product(negated_, tile_.leftCols(size), images.dense_.middleCols(first, size));
    for (Index i = first; any_careful && i < first + size; ++i)
      sum_carefully(i, [&](Index k, double u) { images.dense_(k, i) = u; });
    if (size > 1) poll_interrupt(size * (negated_.size() + 50));
  }
}

void Frame::apply(const Batch& rows, FramedRows& images) const {
  apply_to(rows, 0, rows.size(), images);
  images.responses_.resize(rows.size()), images.exposures_.resize(rows.size());
  for (Index i = 0; i < rows.size(); ++i)
    images.responses_[i] = rows.r(i), images.exposures_[i] = rows.w(i);
}

RowMatrix Frame::apply(const RowsView& rows) const {
  FramedRows images;
  apply_to(Batch(rows, nullptr), 0, rows.rows(), images);
  const Batch framed = images.features();
  RowMatrix dense(rows.rows(), dim());
  for (Index i = 0; i < rows.rows(); ++i) dense.row(i) = framed.x(i);
  return dense;
}

// Calls visit(index of the first row, images) for a few rows at a time.
template <class Visit>
void Frame::for_each_tile(const RowStore& rows, Visit visit) const {
  FramedRows images;
  for (Index begin = 0; begin < rows.size(); begin += kFrameTileRows) {
    apply_to(rows, begin, std::min(kFrameTileRows, rows.size() - begin), images);
    visit(begin, images);
  }
}

Likelihood Frame::apply(const Likelihood& rows) const {
  return rows.mapped(dim(), [&](const RowStore& from, RowStore& to) {
    to.reserve(from.size());
    for_each_tile(from, [&](Index begin, const FramedRows& images) {
      const Batch tile = images.features();
      for (Index i = 0; i < tile.size(); ++i)
        to.append(tile, i, from.w(begin + i), from.r(begin + i));
    });
  });
}

// Of u u' over the stored rows. Gaussian rows may have been folded, so they keep their weights.
Matrix Frame::mean_square(const Likelihood& rows) const {
  const bool weighted = rows.family().is_quadratic();
  Matrix sum = Matrix::Zero(dim(), dim()), negated;
  for (const RowStore* store : rows.stores()) {
    for_each_tile(*store, [&](Index begin, const FramedRows& images) {
      const Batch tile = images.features();
      if (!sparse_) negated = -images.dense_.transpose();
      for (Index i = 0; i < tile.size(); ++i) {
        const double w = weighted ? store->w(begin + i) : 1;
        if (sparse_) {
          tile.for_each_entry(i, [&](Index j, double u) {
            tile.for_each_entry(i, [&](Index k, double v) { sum(k, j) += w * u * v; });
          });
        } else if (w != 1) {
          negated.row(i) *= w;
        }
      }
      if (!sparse_) subtract_product(images.dense_, negated, sum);
    });
  }
  sum /= double(weighted ? rows.rows_seen() : rows.rows_stored());
  sum.diagonal() = sum.diagonal().cwiseMax(kLeastMeanSquare * sum.diagonal().maxCoeff());
  return sum;
}

void Frame::archive(Archive& archive, Index rank) {
  if (archive.reading()) {
    negated_.resize(std::max<Index>(rank, 1), negated_.cols());
    careful_.resize(dim());
  }
  archive.field("frame.negated", negated_);
  archive.field("frame.sparse", sparse_);
  archive.field("frame.careful", careful_);
  archive.field("frame.log_determinant", log_determinant_);
  archive.field("frame.stretch", stretch_);
  if (!negated_.allFinite() || !std::isfinite(log_determinant_)) Archive::damaged("frame.negated");
  if (archive.reading()) list_careful_entries();
}

}  // namespace anyglm
