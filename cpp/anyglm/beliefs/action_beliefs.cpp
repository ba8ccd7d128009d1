#include "anyglm/beliefs/action_beliefs.hpp"

#include <numeric>

#include "anyglm/beliefs/offer.hpp"
#include "anyglm/sets/waiting_rows.hpp"

namespace anyglm {

ActionBeliefs::ActionBeliefs(FamilyPtr family, const Beliefs& pattern, Index first_actions)
    : family_(std::move(family)),
      dim_(pattern.dim()),
      first_actions_(first_actions),
      tolerance_(pattern.tolerance()) {}

void ActionBeliefs::add(BeliefsPtr member) {
  if (member->dim() != dim_ || member->actions()) {
    fail("the actions' policies must be of one kind and dimension");
  }
  if (keeps_fits_) start_fit(*member);
  members_.push_back(std::move(member));
  ++count_;
}

void ActionBeliefs::start_fit(Beliefs& member) {
  const std::lock_guard<ObjectLock> held(member.lock());
  member.keep_fit();
  const Columns* columns = member.columns();
  if (columns && (!pooled_ || columns->rows > pooled_->rows)) pooled_ = *columns;
}

void ActionBeliefs::keep_fit() {
  for (std::size_t k = 0; !keeps_fits_ && k < members_.size(); ++k) start_fit(*members_[k]);
  keeps_fits_ = true;
}

void ActionBeliefs::check_contexts(const RowsView& arms) {
  if (arms.rows() == actions()) return;
  fail("there are ", actions(), " actions, so the context must have shape (", arms.cols(),
       ",) or (", actions(), ", ", arms.cols(), "), got (", arms.rows(), ", ", arms.cols(), ")");
}

void ActionBeliefs::offer(const RowsView& arms, Offer& out) {
  check_contexts(arms);
  out.first_actions = first_actions_;
  for (Index k = 0; k < arms.rows(); ++k) {
    out.hold(members_[k]->lock());
    members_[k]->offer(some_rows(arms, k, 1), out);
    out.parts().back().action = k;
  }
}

void ActionBeliefs::update(const Batch&) {
  fail("each action has its own parameter, so update needs the action: pass action=");
}

// One action's own rows say too little of the columns, so it gets the statistics of all. The member
// that learned last holds the newest, which is how they are saved.
void ActionBeliefs::update_member(Beliefs& member, const Batch& batch) {
  Columns* own = pooled_ ? member.columns() : nullptr;
  if (!own) return member.update(batch);
  Columns before = std::exchange(*own, *pooled_);
  try {
    member.update(batch);
  } catch (...) {
    *own = std::move(before);
    throw;
  }
  *pooled_ = *own;
}

void ActionBeliefs::update_actions(const Batch& batch, const std::int64_t* taken) {
  const Index count = batch.size();
  for (Index i = 0; i < count; ++i) {
    if (taken[i] >= 0 && taken[i] < actions()) continue;
    fail("action is ", taken[i], " in row ", i, ": it must lie between 0 and ", actions() - 1);
  }
  if (count > 0 && std::equal(taken + 1, taken + count, taken)) {
    const std::lock_guard<ObjectLock> held(members_[*taken]->lock());
    return update_member(*members_[*taken], batch);
  }

  check_batch(batch, *family_, dim_ ? dim_ : batch.dim());
  for (Index i = 0; pooled_ && i < count; ++i) update_actions(batch.row(i), taken + i);
  if (pooled_) return;

  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return taken[a] < taken[b]; });
  std::vector<std::pair<Index, WaitingRows>> parts;
  std::vector<std::unique_lock<ObjectLock>> held;
  for (Index i : order) {
    if (parts.empty() || parts.back().first != taken[i]) {
      parts.emplace_back(taken[i], batch.dim());
      held.emplace_back(members_[taken[i]]->lock());
    }
    parts.back().second.push(batch.row(i));
  }
  for (auto& [action, rows] : parts) members_[action]->update(rows.rows());
}

template <class Covers>
std::optional<bool> ActionBeliefs::all_cover(Covers covers) {
  for (Index k = 0; k < actions(); ++k) {
    const std::lock_guard<ObjectLock> held(members_[k]->lock());
    const std::optional<bool> covered = covers(*members_[k], k);
    if (!covered.value_or(false)) return covered;
  }
  return true;
}

std::optional<bool> ActionBeliefs::covers(const VectorView& theta) {
  if (dim_ == 0) return std::nullopt;
  const Index stride = theta.size() == dim_ ? 0 : dim_;
  if (stride && theta.size() != actions() * dim_) {
    fail("theta must have ", dim_, " entries, or that many for each action, got ", theta.size());
  }
  return all_cover(
      [&](Beliefs& member, Index k) { return member.covers({theta.data() + k * stride, dim_}); });
}

std::optional<bool> ActionBeliefs::covers_means(const RowsView& arms, const VectorView& means) {
  check_contexts(arms);
  return all_cover([&](Beliefs& member, Index k) {
    return member.covers_means(some_rows(arms, k, 1), {means.data() + k, 1});
  });
}

}  // namespace anyglm
