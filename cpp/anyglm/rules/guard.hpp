// The sieve of Hamidi and Bayati (arXiv 2002.05152). With h and l the ends of x.theta over a
// confidence set, it keeps the arms with
//
//   h(x) >= alpha max h + (1 - alpha) max l - tolerance / 2.
//
// While the set holds the true parameter, such an arm loses at most (h - l + tolerance / 2) /
// alpha, so any rule may choose among them. A Bernoulli mean levels off, so an arm is also kept if
// the means at those ends pass the same test, and the bound is then in means. Without a bound on
// theta, ends can be infinite, and only the means count. docs/theory/sieve.md has the proofs.
#pragma once

#include "anyglm/beliefs/offer.hpp"

namespace anyglm {

class Guard {
 public:
  explicit Guard(double alpha) : alpha_(alpha) {}

  // Starts a choice among all the arms.
  void start(Offer& arms);
  const std::vector<Index>& offered() const { return offered_; }
  // Sieves the other arms as if this one had not been offered.
  void withdraw(Index arm);

  // The answer that solved ends would give. It refines only the ends that the answer hangs on.
  bool keeps(Index arm);
  // The first arm with the highest upper end, which is always kept.
  Index highest();
  double upper_end(Index arm);

  // The rule itself, for an arm's h, and max h and max l.
  bool passes(double own, double high, double low) const;

 private:
  // A bracket on a maximum over the arms, and the arm behind its upper end.
  struct Peak {
    Bracket value;
    Index arm;
  };

  // In guard_by_points.cpp. It can only tell that an arm is kept.
  bool points_keep(Index arm);
  bool find_points();
  double dot_error(const Vector& point);
  void read_lows(Index arm, const Vector& point);
  Index highest_low() const;
  bool lower_the_lows(double own, bool by_pass);
  void lower_the_highs(double own, double low);

  ScoreTable& ends();
  bool brackets_keep(Index arm);
  void find_peaks();
  double width_of(const Bracket& ends) const;
  double mean_at(double end) const;
  void lower_high_peak(double needed, bool all_at_once);
  void lower_low_peak(double needed, bool all_at_once);

  double alpha_;
  Offer* arms_ = nullptr;
  const Family* family_ = nullptr;
  bool is_bounded_ = false;
  std::vector<Index> offered_, entries_;

  std::vector<InnerPoints*> points_;  // by part
  Vector lows_, values_;              // the first is at least each arm's l
  double most_high_ = 0;              // at least max h

  ScoreTable ends_;  // h(x) of arm i is entry 2 i, and h(-x) = -l(x) is entry 2 i + 1
  bool has_ends_ = false;
  Peak high_, low_;
};

}  // namespace anyglm
