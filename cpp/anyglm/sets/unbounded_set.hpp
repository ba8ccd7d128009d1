// The mixture set {theta : L(theta) <= U} with no bound on theta: docs/theory/unbounded.md.
//
// It keeps the user's rows, and a copy of them in a well-conditioned frame. The copy belongs to an
// ordinary mixture set with the anchors' prior, on a ball so large that an end which the ball sets
// is reported as infinite. The frame is made anew from the rows alone when their span changes, when
// their number reaches a power of two, and when new rows dwarf the old. So a batch needs only the
// last of those frames. Every argument and answer is in the user's coordinates.
#pragma once

#include "anyglm/sets/frame.hpp"
#include "anyglm/sets/sublevel_set.hpp"
#include "anyglm/sets/waiting_rows.hpp"

namespace anyglm {

class UnboundedSet final : public SublevelSet {
 public:
  // The ball holds every parameter whose predictors on the frame's rows are at most this in size.
  // For Gaussian rows the unit is the size of the responses.
  static constexpr double kLargestPredictor = 2000;
  // Added to U, for what rounding the rows on their way to the frame can do to the loss.
  static constexpr double kRoundingAllowance = 1e-3;

  explicit UnboundedSet(SetSettings settings);

  Index rows_seen() const override { return likelihood_.rows_seen() + waiting_.size(); }
  const Likelihood& likelihood() override;
  bool mle_on_boundary() override { return extent() == kInfinity; }
  std::optional<double> joinable_depth() override { return framed().joinable_depth(); }
  double squared_radius() override { return framed().squared_radius(); }
  bool is_empty() override { return false; }
  void contains(const RowsView& thetas, bool* inside) override;
  bool covers(const VectorView& theta) override;

  // An infinite end has a finite witness, and is on the boundary.
  Maximum maximize(const VectorView& x) override;
  Maximum maximize_at(const VectorView& x, Level level) override;
  void upper_ends(const RowsView& xs, double* out) override;
  void shortlist(const RowsView& arms, Shortlist& out) override;
  std::unique_ptr<LazyScores> scores(const RowsView& arms) override;
  double p_value(const VectorView& x, double value, Alternative alternative) override;

  void archive(Archive& archive) override;

  // Directions in the frame. One that the rows do not span is zero there.
  struct Directions {
    RowMatrix framed;
    std::vector<char> spanned;
  };
  Directions directions(const RowsView& xs);

  // The bounded set that does the work, and its frame. Both last until the next row.
  SublevelSet& framed();
  const Frame& frame() { return framed(), *frame_; }
  // The number of rows that the frame was made from, which tells it from any other.
  Index frame_rows() { return framed(), frame_rows_; }

 private:
  // Sums of squares over rows in the frame, by which new rows are compared with the old.
  struct Sizes {
    double features = 0, responses = 0;
  };

  // A ball that holds the whole set with room to spare, where the solvers' rounding is less.
  struct Snug {
    Space ball;
    Fit fit;
  };

  void absorb(const Batch& batch) override;
  Level level() override;
  Fit solve_fit() override;

  void drain();
  void find_due_frame();
  void follow_rows();
  void take_waiting(Index count);
  void reframe();
  std::unique_ptr<SublevelSet> make_framed(const Frame& frame, double radius,
                                           Likelihood rows) const;

  Maximum maximize_in_frame(const VectorView& x, Level level, const Snug* snug);
  Maximum maximize_in_ball(const VectorView& u, Level level);
  double offset_of_frame();
  double extent();
  const Snug* snug();
  bool trusts_brackets();

  WaitingRows waiting_;  // until a question is asked
  RowSpan span_;
  Index spanned_rows_ = 0;               // that `span_` has seen
  Index frame_rows_ = 0, due_rows_ = 0;  // the row counts of the last frame made, and the last due
  std::unique_ptr<Frame> frame_;
  std::unique_ptr<SublevelSet> framed_;
  double radius_;
  double old_responses_ = 0;
  Sizes new_;
  FramedRows images_;

  Index extent_rows_ = -1;
  double extent_ = kInfinity;
  std::optional<Snug> snug_;
  Expansion<kAnyDim> watched_;  // the parameter last given to `covers`
};

}  // namespace anyglm
