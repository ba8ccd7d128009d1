#include "anyglm/sets/row_span.hpp"

#include <numeric>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"
#include "anyglm/linalg/shifted_system.hpp"

namespace anyglm {

RowSpan::RowSpan(Index dim)
    : others_(dim), anchor_of_(dim, -1), scales_(Vector::Zero(dim)), excess_(dim) {
  std::iota(others_.begin(), others_.end(), 0);
}

void RowSpan::find_excess(const Batch& rows, Index i) const {
  for (Index j : others_) excess_[j] = {0, 0};
  double length = 0;  // of the row, in units of the anchors
  rows.for_each_entry(i, [&](Index column, double x) {
    if (x == 0) return;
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
  for (Index j : others_) excess_[j].size += length * scales_[j];
}

bool RowSpan::holds(const Batch& rows, Index i) const {
  if (is_full()) return true;
  find_excess(rows, i);
  return std::none_of(others_.begin(), others_.end(),
                      [&](Index j) { return excess_[j].matters(); });
}

bool RowSpan::extend(const Batch& rows, Index i) {
  if (holds(rows, i)) return false;
  poll_interrupt(20 * rank() * Index(others_.size()));
  const VectorView x = rows.x(i);
  std::vector<Twofold> rest(dim());
  for (Index j : others_) rest[j].high = x[j];
  for (Index k = 0; k < rank(); ++k) {
    if (x[pivots_[k]] == 0) continue;
    for (Index j : others_) {
      if (form_[k][j].high != 0) rest[j].add_product(-x[pivots_[k]], form_[k][j]);
    }
  }
  Index pivot = -1;
  double largest = -1;
  for (Index j : others_) {
    if (!excess_[j].matters()) continue;
    const double share = std::abs(rest[j].high) / std::max(scales_[j], std::abs(x[j]));
    if (share > largest) largest = share, pivot = j;
  }
  make_room(anchors_, dim()), make_room(pivots_, 1), make_room(form_, 1);

  const Twofold divisor = rest[pivot];
  others_.erase(std::find(others_.begin(), others_.end(), pivot));
  for (Index j : others_) rest[j] = rest[j].over(divisor);
  for (std::vector<Twofold>& form : form_) {
    if (form[pivot].high == 0) continue;
    for (Index j : others_) {
      if (rest[j].high != 0) form[j].subtract_product(form[pivot], rest[j]);
    }
  }
  anchor_of_[pivot] = rank();
  pivots_.push_back(pivot);
  form_.push_back(std::move(rest));
  anchors_.insert(anchors_.end(), x.data(), x.data() + dim());
  scales_ = scales_.cwiseMax(x.cwiseAbs());
  log_determinant_ += std::log(std::abs(divisor.high));
  return true;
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
  std::vector<double> anchors = anchors_;
  archive.field("anchors", anchors);
  if (!archive.reading()) return;
  const Batch rows(RowsView(anchors.data(), Index(anchors.size()) / dim(), dim()), nullptr);
  *this = RowSpan(dim());
  for (Index i = 0; i < rows.size(); ++i) extend(rows, i);
  if (anchors_ != anchors) Archive::damaged("anchors");
}

}  // namespace anyglm
