// Without a bound, the guide reads the rows in a frame, so that no weight depends on the units or
// origins of the columns. Each frame is made from earlier rows alone, as a weight must be.
#pragma once

#include "anyglm/focused/row_log.hpp"
#include "anyglm/sets/frame.hpp"

namespace anyglm {

// A copy of the first rows of a log, in a frame.
class FramedLog {
 public:
  explicit FramedLog(Frame frame) : frame_(std::move(frame)), rows_(frame_.dim()) {}

  const Frame& frame() const { return frame_; }
  const RowLog& rows() const { return rows_; }

  // Copies rows until it has at least `count`.
  void catch_up(const RowLog& source, Index count);

 private:
  Frame frame_;
  RowLog rows_;
};

class GuideRows {
 public:
  explicit GuideRows(Index dim) : span_(dim), log_(Frame(dim)) {}

  FramedLog& log() { return log_; }

  // Takes note of row `index` of the source, which is in the log. It may be repeated.
  void note(const RowLog& source, Index index);

  // Whether the rows noted so far call for another frame, and the log in that frame.
  bool wants_frame() const;
  FramedLog reframed(const RowLog& source, const FamilyPtr& family) const;
  void adopt(FramedLog log) noexcept;

  // The part of a contrast that the guide aims at: zero until the rows span it.
  Vector aim(const FramedLog& log, const Vector& contrast) const;

 private:
  RowSpan span_;
  FramedLog log_;
  Index noted_ = 0, frame_rows_ = 0, frame_rank_ = 0;
  double new_squares_ = 0;  // of the rows since the frame
};

}  // namespace anyglm
