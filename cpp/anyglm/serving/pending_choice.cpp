#include "anyglm/serving/pending_choice.hpp"

namespace anyglm {

PendingChoice::PendingChoice(Policy& policy) : policy_(policy) {
  if (!policy.rule()) {
    fail<Unsupported>(
        "count_pending narrows the widths of a confidence set, so it needs an optimistic or sieved "
        "policy or a search, which may be inside a PerAction or an Exploring");
  }
  policy.keep_fit();
}

// Offering x in place of every context gives the row that its own action would learn.
void PendingChoice::hold(const VectorView& x, double exposure, Index action) {
  const RowMatrix arms = x.transpose().replicate(std::max<Index>(1, policy_.actions()), 1);
  if (action < 0 || action >= arms.rows()) fail("there is no action ", action);
  const Offer::Question filled(offer_, policy_, view(arms));
  pending_.resize(arms.rows());
  held_.push_back(action);
  try {
    pending_[action].add(offer_.sample(action), exposure);
  } catch (...) {
    held_.pop_back();
    throw;
  }
}

void PendingChoice::release_oldest() {
  if (held_.empty()) return;
  pending_[held_.front()].remove_oldest();
  held_.pop_front();
}

void PendingChoice::clear() {
  for (PendingRows& rows : pending_) rows.clear();
  held_.clear();
}

std::vector<Index> PendingChoice::choose(const RowsView& arms, Index count,
                                         const Available* available) {
  const Offer::Question filled(offer_, policy_, arms, available);
  pending_.resize(std::max<Index>(1, policy_.actions()));
  for (Offer::Part& part : offer_.parts()) {
    if (held_.empty()) break;
    part.pending = &pending_[part.action];
    part.pending->refresh(part.known->set().family(), part.known->running_fit(), part.fit());
  }
  std::vector<Index> chosen = policy_.rule()->select_top(offer_, count);
  return available ? as_arms(std::move(chosen), *available) : chosen;
}

}  // namespace anyglm
