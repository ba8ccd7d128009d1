// Beliefs about the arms, together with a way to choose one. The library's own policies are a Rule
// on some Beliefs: see rules/player.hpp. Any other needs only dim, scores, update and archive.
#pragma once

#include "anyglm/beliefs/beliefs.hpp"
#include "anyglm/common/random.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

class Rule;

class Policy : public Beliefs {
 public:
  ObjectLock& lock() override { return lock_; }

  virtual void scores(const RowsView& arms, double* out) = 0;
  virtual Index select(const RowsView& arms);
  // The `count` best arms, best first.
  virtual std::vector<Index> select_top(const RowsView& arms, Index count);
  // The same, as if only the available arms had been offered.
  virtual std::vector<Index> select_among(const RowsView& arms, const Available& available,
                                          Index count);
  // An arm of a ball or a box. Only some policies can choose from one.
  virtual Vector select_from(const Space& arms);

  // The rule that makes this policy's choices from its `offer`, if one does.
  virtual Rule* rule() { return nullptr; }

  // Whether a choice can depend on anything but the rows and the arms.
  virtual bool is_random() const { return false; }
  virtual void reseed(const Random::Seed&) {}

  // A wrapper may replace some choices at random. `chooser` makes them first. `explore` then
  // replaces them, and gives the probability of each, or NaN if that is not known.
  virtual Policy& chooser() { return *this; }
  virtual void explore(std::vector<Index>& chosen, Index /*arms*/, const Available*,
                       double* chances) {
    std::fill_n(chances, chosen.size(), is_random() ? std::nan("") : 1);
  }

  // A message for the user that has not been given yet, or null.
  virtual const char* take_warning() { return nullptr; }

 private:
  ObjectLock lock_;
  std::vector<double> scores_;
};

// The places of the `count` best scores, best first. NaN counts as the worst.
std::vector<Index> best_scores(std::vector<double>& scores, Index count, double tolerance);

// Turns places in the list of available arms into the arms' own indices.
std::vector<Index> as_arms(std::vector<Index> places, const Available& available);

}  // namespace anyglm
