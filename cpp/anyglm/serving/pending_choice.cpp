#include "anyglm/serving/pending_choice.hpp"

#include "anyglm/common/errors.hpp"

namespace anyglm {
namespace {

class NarrowedScores final : public LazyScores {
 public:
  NarrowedScores(std::unique_ptr<LazyScores> scores, const Narrowing* narrowings)
      : scores_(std::move(scores)), narrowings_(narrowings) {}

  Bracket bracket(Index arm) const override {
    const Bracket score = scores_->bracket(arm);
    return {narrowings_[arm](score.lower), narrowings_[arm](score.upper)};
  }
  double estimate(Index arm) const override { return narrowings_[arm](scores_->estimate(arm)); }
  bool refine(Index arm, double enough) override {
    return scores_->refine(arm, narrowings_[arm].inverse(enough));
  }

 private:
  std::unique_ptr<LazyScores> scores_;
  const Narrowing* narrowings_;
};

Optimistic& optimist_within(Policy& policy) {
  if (Optimistic* optimist = optimist_of(policy)) return *optimist;
  fail("the policy has no widths to narrow");
}

}  // namespace

PendingChoice::Part::Part(Policy& member)
    : sieved(dynamic_cast<Sieved*>(&member)),
      optimist(optimist_within(member)),
      pending(optimist.set()) {
  if (sieved && sieved->alpha() == 1) sieved = nullptr;
}

PendingChoice::PendingChoice(Policy& policy)
    : policy_(policy),
      per_action_(dynamic_cast<PerAction*>(&policy)),
      on_kernel_(dynamic_cast<KernelPolicy*>(&policy)) {
  if (!per_action_) parts_.emplace_back(on_kernel_ ? on_kernel_->inner() : policy);
  meet_new_actions();
}

void PendingChoice::meet_new_actions() {
  while (per_action_ && Index(parts_.size()) < per_action_->actions()) {
    parts_.emplace_back(per_action_->member(Index(parts_.size())));
  }
}

void PendingChoice::hold(const VectorView& x, double exposure, Index action) {
  meet_new_actions();
  if (action < 0 || action >= Index(parts_.size())) fail("there is no action ", action);
  RowMatrix lifted;
  if (on_kernel_) {  // no row narrows the residual
    lifted = on_kernel_->lifted().map().lift("x", RowsView(x.data(), 1, x.size()));
    lifted.rightCols(1).setZero();
  }
  held_.push_back(action);
  try {
    parts_[action].pending.add(on_kernel_ ? row_of(view(lifted), 0) : x, exposure);
  } catch (...) {
    held_.pop_back();
    throw;
  }
}

void PendingChoice::release_oldest() {
  if (held_.empty()) return;
  parts_[held_.front()].pending.remove_oldest();
  held_.pop_front();
}

void PendingChoice::clear() {
  for (Part& part : parts_) part.pending.clear();
  held_.clear();
}

void PendingChoice::tabulate(const RowsView& arms, bool sieving) {
  const Index each = per_action_ ? 1 : arms.rows();
  const auto rows = [arms](Index first, Index count) {
    return RowsView(row_of(arms, first).data(), count, arms.cols());
  };
  ranking_.reset(policy_.tolerance(), [=](Index i) {
    Part& part = parts_[i / each];
    double score;
    if (sieving) {
      score = part.sieved->small_set().score(row_of(arms, i));
    } else {
      part.optimist.scores(rows(i, 1), &score);
    }
    return narrowings_[i](score);
  });
  narrowings_.clear();
  for (Index i = 0; i < arms.rows(); ++i) {
    PendingRows& pending = parts_[i / each].pending;
    if (i % each == 0) pending.refresh();
    narrowings_.push_back(pending.narrowing(row_of(arms, i)));
  }
  shrink_gaps(narrowings_);
  for (Index first = 0; first < arms.rows(); first += each) {
    Part& part = parts_[first / each];
    ConfidenceSet& set = part.optimist.set();
    std::unique_ptr<LazyScores> scores;
    if (sieving) {
      scores = part.sieved->small_set().scores(rows(first, each));
    } else if (!set.is_empty() && !dynamic_cast<ClosedFormOptimistic*>(&part.optimist)) {
      scores = set.scores(rows(first, each));
    }
    if (scores) scores = std::make_unique<NarrowedScores>(std::move(scores), &narrowings_[first]);
    ranking_.add(std::move(scores), each);
  }
}

std::vector<Index> PendingChoice::choose(const RowsView& offered, Index count) {
  if (held_.empty()) return policy_.select_top(offered, count);
  const RowsView arms = on_kernel_ ? on_kernel_->lifted().of(offered) : offered;
  PerAction::Locks locks;
  if (per_action_) {
    meet_new_actions();
    per_action_->check_contexts(arms);
    locks = per_action_->hold();
  }
  Part& first = parts_.front();
  if (first.sieved && (per_action_ || !first.optimist.set().is_empty())) {
    Sieve& sieve = per_action_ ? per_action_->sieve(arms) : first.sieved->sieve(arms);
    tabulate(arms, true);
    return sieve.choose_several([&](const auto& among) { return ranking_.best_of(among); }, count);
  }
  tabulate(arms, false);
  return ranking_.best_several(count);
}

const char* PendingChoice::take_warning() {
  if (const char* warning = policy_.take_warning(); warning || !per_action_) return warning;
  const PerAction::Locks locks = per_action_->hold();
  for (Part& part : parts_) {
    if (const char* warning = part.optimist.take_warning()) return warning;
  }
  return nullptr;
}

void PendingChoice::archive(Archive& archive) {
  meet_new_actions();
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    const std::string name = "anchor." + std::to_string(k);
    Vector anchor = parts_[k].pending.anchor();
    // An action may have been added after the anchors were saved, and before the policy was.
    if (archive.reading() && k > 0 && !archive.fields().count(name)) break;
    archive.field(name, anchor);
    if (!archive.reading()) continue;
    if (!anchor.allFinite()) Archive::damaged(name);
    parts_[k].pending.move_anchor(anchor);
  }
}

}  // namespace anyglm
