// The sieve of Hamidi and Bayati (arXiv 2002.05152). With h and l the ends of x.theta over a
// confidence set, it keeps the arms with
//
//   h(x) >= alpha max h + (1 - alpha) max l - tolerance / 2.
//
// While the set holds the true parameter, a kept arm loses at most (h - l + tolerance / 2) / alpha.
// So any rule may choose among the kept arms. docs/theory/sieve.md has the proofs.
#pragma once

#include "anyglm/beliefs/score_table.hpp"

namespace anyglm {

class Sieve {
 public:
  // Names one of a list of arms.
  using Preference = std::function<Index(const std::vector<Index>&)>;

  // The caller fills this, with h(x) of arm i in entry 2 i and h(-x) = -l(x) in entry 2 i + 1.
  ScoreTable& ends() { return ends_; }

  // Starts a choice among all the arms of the table.
  void offer(Index arms, double alpha);
  const std::vector<Index>& offered() const { return offered_; }
  // Sieves the other arms as if this one had not been offered.
  void withdraw(Index arm);

  // Refines only the ends that the answer hangs on.
  bool keeps(Index arm);

  // The first arm that is kept, in the order of preference.
  Index choose(const Preference& prefer);
  // Each is chosen from the arms that the earlier ones left.
  std::vector<Index> choose_several(const Preference& prefer, Index count);

 private:
  // A bracket on a maximum over the arms, and the arm behind its upper end.
  struct Peak {
    Bracket value;
    Index arm;
  };

  void find_peaks();
  double bar(double high, double low) const;
  void lower_high_peak(double needed, bool all_at_once);
  void lower_low_peak(double needed, bool all_at_once);

  ScoreTable ends_;
  double alpha_ = 1;
  std::vector<Index> offered_, candidates_;
  Peak high_, low_;
};

}  // namespace anyglm
