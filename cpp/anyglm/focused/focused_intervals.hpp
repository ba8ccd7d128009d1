// An interval for each of some contrasts c.theta, each at its own delta. The true parameter lies in
// the joint set, at a share of delta, and its A(theta) within the betting bound, at the rest. An
// end is a position beyond which no parameter does both. See docs/theory/betting.md.
//
// The contrasts share the rows, the joint set and the guide, and do not affect one another. Answers
// depend on the rows and their order alone. No method takes the lock.
//
// Without a bound, the ends are certified in the joint set's frame and on its ball, and an end is
// infinite wherever the joint set's is.
#pragma once

#include "anyglm/focused/contrast_bet.hpp"
#include "anyglm/focused/enclosure.hpp"
#include "anyglm/focused/guide_rows.hpp"
#include "anyglm/sets/unbounded_set.hpp"

namespace anyglm {

class FocusedIntervals {
 public:
  struct Ends {
    double estimate, lower, upper;
    bool lower_on_boundary, upper_on_boundary;  // the space sets that end
    bool inexact;                               // an end is the joint set's, and short of tolerance
    bool without_bet;  // the rows' order could mislead the bet, so both ends are the joint set's
  };

  FocusedIntervals(SetSettings settings, std::optional<double> prior_scale,
                   const RowsView& contrasts);

  ObjectLock& lock() { return lock_; }
  Index size() const { return Index(bets_.size()); }
  Index rows_seen() const { return rows_.size(); }
  std::optional<double> prior_scale() const { return prior_scale_; }

  // Adds all the rows or none. They are weighed when a question is asked.
  void update(const Batch& batch);

  double estimate(Index which);
  bool is_empty();
  // These two throw EmptySetError if the joint set is empty.
  Ends ends(Index which);
  double p_value(Index which, double value, Alternative alternative);

  // What the checks of the model read.
  const RowLog& rows() const { return rows_; }
  const Vector& mle();
  bool mle_on_boundary() { return settle(), joint_->mle_on_boundary(); }

  // The weights v_s, and the bound on A(theta*) that the bet on them gives.
  const std::vector<double>& weights(Index which);
  Bracket total(Index which);

  // Only the rows are kept: all else follows from them.
  void archive(Archive& archive) { rows_.archive(archive, *family_); }

 private:
  // What is known of the joint set at delta, until the next row, in the coordinates of `solved()`.
  struct View {
    Index rows;
    Expansion<kAnyDim> mle;
    double level;
    Enclosure enclosure;
    bool foretold;  // see row_order.hpp
    std::vector<std::optional<Ends>> ends;
  };
  class Side;

  void settle();
  std::unique_ptr<SublevelSet> make_joint(SetSettings settings);
  Guide first_guide(Index dim) const;
  bool guide_is_stale() const;
  void refresh_guide();
  void weigh_until_stale();
  View& look();
  double reached_by_joint_set(const View& view, const Vector& direction);
  // The joint set on a bounded space, the rows in its coordinates, and a contrast in them.
  SublevelSet& solved() { return unbounded_ ? unbounded_->framed() : *joint_; }
  Evidence evidence();
  std::optional<Vector> solved_contrast(Index which);
  double log_p_value(Index which, double value, double sign, double log_delta);

  std::unique_ptr<const ResponseLaw> law_;
  FamilyPtr family_;
  double delta_, joint_share_;
  double bet_cost_;  // what the bet's share of delta adds to its threshold
  std::optional<double> prior_scale_;
  UnboundedSet* unbounded_ = nullptr;  // the joint set, if it has no bound
  std::unique_ptr<SublevelSet> joint_;
  RowLog rows_;
  std::optional<GuideRows> guide_rows_;  // these two only if it has none
  std::optional<FramedLog> solved_rows_;
  Index solved_frame_rows_ = -1;
  Guide guide_;
  std::vector<Vector> contrasts_;
  std::vector<ContrastBet> bets_;
  Index weighed_ = 0;
  double leverage_ = 0;  // of the rows since the guide was fitted
  std::optional<View> view_;
  ObjectLock lock_;
};

}  // namespace anyglm
