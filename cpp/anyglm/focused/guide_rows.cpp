#include "anyglm/focused/guide_rows.hpp"

#include "anyglm/focused/tuning.hpp"

namespace anyglm {

void FramedLog::catch_up(const RowLog& source, Index count) {
  FramedRows images;
  while (rows_.size() < count) {
    const Index end = std::min(count, rows_.size() + 4 * RowLog::kTileRows);
    frame_.apply(source.between(rows_.size(), end), images);
    rows_.append(images.rows());
  }
}

void GuideRows::note(const RowLog& source, Index index) {
  if (index < noted_) return;
  span_.extend(source.between(index, index + 1), 0);
  new_squares_ += log_.rows().between(index, index + 1).entries(0).squaredNorm();
  ++noted_;
}

bool GuideRows::wants_frame() const {
  if (double(noted_) <= tuning::kLeastFrameGrowth * double(frame_rows_)) return false;
  const Index dim = log_.frame().dim();
  return span_.rank() > frame_rank_ ||
         (frame_rows_ < tuning::kFrameRowsPerDim * dim && noted_ >= 2 * frame_rows_) ||
         !(new_squares_ <= tuning::kMostFrameSquares * double(noted_ * dim));
}

FramedLog GuideRows::reframed(const RowLog& source, const FamilyPtr& family) const {
  Likelihood rows(family, source.dim(), Likelihood::kKeepRows);
  rows.append(source.between(0, noted_));
  FramedLog log(Frame(span_, rows));
  log.catch_up(source, noted_);
  return log;
}

void GuideRows::adopt(FramedLog log) noexcept {
  log_ = std::move(log);
  frame_rows_ = noted_, frame_rank_ = span_.rank(), new_squares_ = 0;
}

Vector GuideRows::aim(const FramedLog& log, const Vector& contrast) const {
  const RowsView row(contrast.data(), 1, contrast.size());
  if (!span_.holds(Batch(row, nullptr), 0)) return Vector::Zero(log.frame().dim());
  return log.frame().apply(row).transpose();
}

}  // namespace anyglm
