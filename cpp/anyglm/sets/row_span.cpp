#include "anyglm/sets/row_span.hpp"

#include <numeric>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"
#include "anyglm/linalg/shifted_system.hpp"

namespace anyglm {
namespace {

constexpr double kMostPivotGrowth = 1e4;

// Smaller entries count as zero, so that no ratio of two overflows.
double flushed(double x) { return std::abs(x) < margin::kLostLength ? 0 : x; }

// What is left of a sum whose terms had this size. Exact cancellation leaves only rounding.
Twofold flushed(Twofold rest, double size) {
  return std::abs(rest.high) < 1e-28 * size ? Twofold() : rest;
}

}  // namespace

RowSpan::RowSpan(Index dim)
    : others_(dim), anchor_of_(dim, -1), scales_(Vector::Zero(dim)), excess_(dim) {
  std::iota(others_.begin(), others_.end(), 0);
}

void RowSpan::find_excess(const Batch& rows, Index i) const {
  for (Index j : others_) excess_[j] = {0, 0};
  double length = 0;  // of the row, in units of the scales
  rows.for_each_entry(i, [&](Index column, double x) {
    if (flushed(x) == 0) return;
    if (anchor_of_[column] < 0) {
      excess_[column].value += x, excess_[column].size += std::abs(x);
      return;
    }
    length = std::max(length, std::abs(x) / scales_[column]);
    const Twofold* const form = form_[anchor_of_[column]].data();
    for (Index j : others_) {
      const double part = x * form[j].high;
      excess_[j].value -= part, excess_[j].size += std::abs(part);
    }
  });
  for (Index j : others_) excess_[j].size += std::min(length, 1.0) * scales_[j];
}

bool RowSpan::holds(const Batch& rows, Index i) const {
  if (is_full()) return true;
  find_excess(rows, i);
  return std::none_of(others_.begin(), others_.end(),
                      [&](Index j) { return excess_[j].matters(); });
}

bool RowSpan::dwarfs_a_pivot(const Batch& rows, Index i) const {
  bool dwarfs = false;
  rows.for_each_entry(i, [&](Index j, double x) {
    dwarfs |= anchor_of_[j] >= 0 && std::abs(x) > kMostPivotGrowth * pivot_scales_[anchor_of_[j]];
  });
  return dwarfs;
}

bool RowSpan::extend(const Batch& rows, Index i) {
  if (is_full()) return false;
  if (!dwarfs_a_pivot(rows, i)) return !holds(rows, i) && add_anchor(rows.x(i));
  RowSpan next(dim());
  next.scales_ = scales_.cwiseMax(rows.x(i).cwiseAbs());
  for (Index k = 0; k < rank(); ++k) next.add_anchor(row_of(anchors(), k));
  if (!next.holds(rows, i)) next.add_anchor(rows.x(i));
  *this = std::move(next);
  return true;
}

// One step of Gauss-Jordan elimination. The pivot is the largest entry left, in scaled columns.
bool RowSpan::add_anchor(const VectorView& row) {
  poll_interrupt(20 * rank() * Index(others_.size()));
  const Vector x = row.unaryExpr([](double value) { return flushed(value); });
  Vector scales = scales_.cwiseMax(x.cwiseAbs()), sizes = x.cwiseAbs();
  std::vector<Twofold> rest(dim());
  for (Index j : others_) rest[j].high = x[j];
  for (Index k = 0; k < rank(); ++k) {
    const double part = x[pivots_[k]];
    if (part == 0) continue;
    for (Index j : others_) {
      if (form_[k][j].high == 0) continue;
      rest[j].add_product(-part, form_[k][j]);
      sizes[j] += std::abs(part * form_[k][j].high);
    }
  }
  Index pivot = -1;
  double largest = 0;
  for (Index j : others_) {
    rest[j] = flushed(rest[j], sizes[j]);
    const double share = std::abs(rest[j].high) / scales[j];
    if (share > largest) largest = share, pivot = j;
  }
  if (pivot < 0) return false;
  make_room(anchors_, dim()), make_room(pivots_, 1), make_room(pivot_scales_, 1);
  make_room(form_, 1);

  const Twofold divisor = rest[pivot];
  mark_pivot(pivot, scales[pivot]);
  for (Index j : others_) rest[j] = rest[j].over(divisor);
  for (std::vector<Twofold>& form : form_) {
    if (form[pivot].high == 0) continue;
    for (Index j : others_) {
      if (rest[j].high == 0) continue;
      const double size = std::abs(form[j].high);
      form[j].subtract_product(form[pivot], rest[j]);
      form[j] = flushed(form[j], size);
    }
  }
  form_.push_back(std::move(rest));
  if (is_full()) form_.clear();
  anchors_.insert(anchors_.end(), x.data(), x.data() + dim());
  scales_.swap(scales);
  log_determinant_ += std::log(std::abs(divisor.high));
  return true;
}

void RowSpan::mark_pivot(Index column, double scale) {
  others_.erase(std::find(others_.begin(), others_.end(), column));
  anchor_of_[column] = rank();
  pivots_.push_back(column);
  pivot_scales_.push_back(scale);
}

// With G for F in scaled columns, the pivots get u = (I + G G')^-1 theta and the others G'u.
Vector RowSpan::shortest_like(const Vector& theta, const Vector& column_scales) const {
  std::vector<Index> seen;
  for (Index j : others_) {
    if (scales_[j] > 0) seen.push_back(j);
  }
  if (seen.empty()) return theta;
  Matrix form(rank(), Index(seen.size()));
  Vector scaled(rank()), kept;
  for (Index k = 0; k < rank(); ++k) {
    const double scale = column_scales[pivots_[k]];
    scaled[k] = scale * theta[pivots_[k]];
    for (Index c = 0; c < form.cols(); ++c)
      form(k, c) = form_[k][seen[c]].high * scale / column_scales[seen[c]];
  }
  Matrix gram = Matrix::Identity(rank(), rank());
  subtract_product(form, Matrix(-form.transpose()), gram);
  DenseSystem<kAnyDim> system(rank());
  system.reset(gram);
  system.shift(0);
  system.solve(scaled, kept);
  const Vector moved = form.transpose() * kept;
  // The pivots give up exactly what the others take, so a poor solve changes no predictor.
  scaled -= form * moved;
  Vector shortest = Vector::Zero(dim());
  for (Index k = 0; k < rank(); ++k) shortest[pivots_[k]] = scaled[k] / column_scales[pivots_[k]];
  for (Index c = 0; c < form.cols(); ++c) shortest[seen[c]] = moved[c] / column_scales[seen[c]];
  return shortest;
}

void RowSpan::archive(Archive& archive) {
  std::vector<double> pivots(pivots_.begin(), pivots_.end()), scales = pivot_scales_, form;
  archive.field("span.pivots", pivots);
  archive.field("span.pivot_scales", scales);
  if (archive.reading()) {
    *this = RowSpan(dim());
    if (scales.size() != pivots.size()) Archive::damaged("span.pivot_scales");
    for (double pivot : pivots) {
      if (!(pivot >= 0 && pivot < double(dim())) || anchor_of_[Index(pivot)] >= 0)
        Archive::damaged("span.pivots");
      mark_pivot(Index(pivot), scales[rank()]);
    }
    anchors_.resize(rank() * dim());
    if (!is_full()) form_.assign(rank(), std::vector<Twofold>(dim()));
  }
  archive.field("span.anchors", anchors_.data(), Index(anchors_.size()));
  archive.field("span.scales", scales_);
  archive.field("span.log_determinant", log_determinant_);
  for (const std::vector<Twofold>& row : form_) {
    for (Index j : others_) form.insert(form.end(), {row[j].high, row[j].low});
  }
  archive.field("span.form", form.data(), Index(form.size()));
  const double* next = form.data();
  for (std::vector<Twofold>& row : form_) {
    for (Index j : others_) row[j] = {next[0], next[1]}, next += 2;
  }
}

}  // namespace anyglm
