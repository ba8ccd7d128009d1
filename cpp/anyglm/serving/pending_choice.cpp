#include "anyglm/serving/pending_choice.hpp"

namespace anyglm {

PendingChoice::PendingChoice(Policy& policy) : policy_(policy) {
  if (policy.rule()) return;
  fail<Unsupported>(
      "count_pending narrows the widths of a confidence set, so it needs an optimistic or sieved "
      "policy or a search, which may be inside a PerAction or an Exploring");
}

template <class Work>
void PendingChoice::with_parts(const VectorView& x, Work work) {
  const RowMatrix arms = x.transpose().replicate(std::max<Index>(1, policy_.actions()), 1);
  const Offer::Question filled(offer_, policy_, view(arms));
  work(offer_.parts());
}

PendingRows& PendingChoice::pending_of(const Offer::Part& part) {
  if (part.action >= Index(pending_.size())) pending_.resize(part.action + 1);
  std::unique_ptr<PendingRows>& rows = pending_[part.action];
  const std::shared_ptr<ConfidenceSet>& set = part.known->shared_set();
  if (!rows || !rows->is_for(*set)) rows = std::make_unique<PendingRows>(set, rows.get());
  return *rows;
}

void PendingChoice::hold(const VectorView& x, double exposure, Index action) {
  with_parts(x, [&](std::vector<Offer::Part>& parts) {
    if (action < 0 || action >= Index(parts.size())) fail("there is no action ", action);
    held_.push_back(action);
    try {
      pending_of(parts[action]).add(row_of(parts[action].samples, 0), exposure);
    } catch (...) {
      held_.pop_back();
      throw;
    }
  });
}

void PendingChoice::release_oldest() {
  if (held_.empty()) return;
  pending_[held_.front()]->remove_oldest();
  held_.pop_front();
}

void PendingChoice::clear() {
  for (const auto& rows : pending_) {
    if (rows) rows->clear();
  }
  held_.clear();
}

std::vector<Index> PendingChoice::choose(const RowsView& arms, Index count,
                                         const Available* available) {
  const Offer::Question filled(offer_, policy_, arms, available);
  for (Offer::Part& part : offer_.parts())
    part.pending = held_.empty() ? nullptr : &pending_of(part);
  std::vector<Index> chosen = policy_.rule()->select_top(offer_, count);
  return available ? as_arms(std::move(chosen), *available) : chosen;
}

void PendingChoice::archive(Archive& archive) {
  const Vector origin = Vector::Zero(policy_.dim());
  with_parts(view(origin), [&](std::vector<Offer::Part>& parts) {
    for (const Offer::Part& part : parts) {
      const std::string name = "anchor." + std::to_string(part.action);
      Vector anchor = pending_of(part).anchor();
      // An action may have been added after the anchors were saved, and before the policy was.
      if (archive.reading() && part.action > 0 && !archive.has(name)) break;
      archive.field(name, anchor);
      if (!archive.reading()) continue;
      if (!anchor.allFinite()) Archive::damaged(name);
      pending_of(part).move_anchor(anchor);
    }
  });
}

}  // namespace anyglm
