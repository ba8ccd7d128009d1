// A list of arms with what is believed about them: all that a rule reads. Either one part holds
// every arm, because they share a parameter, or each arm is an action and has a part of its own.
#pragma once

#include <mutex>
#include <utility>

#include "anyglm/beliefs/approximation.hpp"
#include "anyglm/beliefs/pending_rows.hpp"
#include "anyglm/beliefs/score_table.hpp"
#include "anyglm/beliefs/set_beliefs.hpp"

namespace anyglm {

class Offer {
 public:
  // The arms that one parameter scores.
  struct Part {
    SetBeliefs* known;
    RowsView inputs;         // as the caller gave them
    RowsView rows;           // as directions of the set: these differ on a kernel
    RowsView samples;        // as the likelihood would learn them
    bool is_lifted = false;  // by a kernel
    Index action = 0;
    Approximation* guess = nullptr;  // if set, it stands in for the set's own fit
    PendingRows* pending = nullptr;  // if set, decisions that wait for their rewards

    Approximation& fit() const { return guess ? *guess : known->running_fit(); }
    // V x, with V narrowed by the pending rows.
    void multiply(const VectorView& x, Vector& image) const {
      pending ? pending->multiply(x, image) : fit().multiply(x, image);
    }
  };

  // Fills an offer, and lets go of its locks when the question is over.
  class Question {
   public:
    Question(Offer& offer, Beliefs& beliefs, const RowsView& arms,
             const Available* available = nullptr);
    Question(const Question&) = delete;

   private:
    struct Release {
      Offer& offer;
      ~Release() { offer.locks_.clear(); }
    } release_;
  };

  // For Beliefs::offer.
  void hold(ObjectLock& lock) { locks_.emplace_back(lock); }
  std::vector<Part>& parts() { return parts_; }
  Index first_actions = 0;  // how many actions there were at first, which fixes their deltas

  Index size() const { return is_shared() ? parts_[0].rows.rows() : Index(parts_.size()); }
  bool is_shared() const { return parts_.size() == 1; }
  bool is_whole() const { return is_whole_; }  // no arm was unavailable
  bool has_pending() const { return parts_[0].pending; }
  double tolerance() const { return parts_[0].known->tolerance(); }
  // The largest length of a row.
  double longest_row();
  Part& part(Index arm) { return parts_[is_shared() ? 0 : arm]; }
  VectorView row(Index arm) { return row_of(part(arm).rows, is_shared() ? arm : 0); }
  VectorView sample(Index arm) { return row_of(part(arm).samples, is_shared() ? arm : 0); }

  // Whether the part's set is empty. Its ends are then those of the one point at its MLE.
  bool falls_back(const Part& part) { return part.known->falls_back(warning_); }
  const char* take_warning() { return std::exchange(warning_, nullptr); }

  // Fills a table with h(x) for each arm, narrowed by any pending rows.
  void tabulate_upper_ends(ScoreTable& table);
  // Fills a table with h(x) of arm i in entry 2 i, and h(-x) = -l(x) in entry 2 i + 1.
  void tabulate_both_ends(ScoreTable& table);

  // How the pending rows narrow the score of each arm.
  const std::vector<Narrowing>& narrowings();

  // The largest direction.theta by this arm's set, solved from scratch.
  double upper_end(Index arm, const VectorView& direction);

 private:
  std::vector<Part> parts_;
  std::vector<std::unique_lock<ObjectLock>> locks_;
  bool is_whole_ = true;
  double longest_row_ = -1;  // negative until it is needed
  const char* warning_ = nullptr;
  RowMatrix available_rows_, directions_;
  std::vector<Narrowing> narrowings_;
};

// Rows 2 i and 2 i + 1 of `directions` become row i and its negative.
void write_both_directions(const RowsView& rows, double* directions);

inline RowsView some_rows(const RowsView& rows, Index first, Index count) {
  return {rows.data() + first * rows.cols(), count, rows.cols()};
}

}  // namespace anyglm
