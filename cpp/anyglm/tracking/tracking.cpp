#include "anyglm/tracking/tracking.hpp"

namespace anyglm {

using Held = std::lock_guard<ObjectLock>;

// Runs `work` on a part for each action, with all their sets locked.
template <class Work>
void Tracking::with_parts(Work work) {
  const Held held(policy_->lock());
  no_arms_.setZero(policy_->actions(), dim_);
  const Offer::Question filled(parts_, *policy_, view(no_arms_));
  work(parts_.parts());
}

Tracking::Tracking(std::shared_ptr<Policy> policy, Renew renew)
    : policy_(std::move(policy)),
      renew_(std::move(renew)),
      dim_(policy_->dim()),
      tolerance_(policy_->tolerance()),
      has_actions_(policy_->actions() > 0),
      forecasters_(dim_),
      waiting_(dim_) {
  if (!policy_->rule()) fail<Unsupported>("Tracking needs an optimistic or a sieved policy");
  rule_ = policy_->rule()->fresh();
  policy_->keep_fit();
  with_parts([](std::vector<Offer::Part>& parts) {
    if (parts[0].is_lifted) fail<Unsupported>("Tracking does not take a policy on a KernelSet");
    if (parts[0].known->set().family().is_custom()) {
      fail<Unsupported>("Tracking needs a built-in family, and does not take a CustomFamily");
    }
  });
}

Tracking::Watched& Tracking::watched(Index action) {
  if (action >= Index(watched_.size())) {
    with_parts([&](std::vector<Offer::Part>& parts) {
      while (watched_.size() < parts.size()) watched_.push_back({parts[watched_.size()].known, {}});
    });
  }
  return watched_[action];
}

void Tracking::update(const Batch& batch) {
  if (has_actions_)
    fail("each action has its own parameter, so update needs the action: pass action=");
  update_actions(batch, nullptr);
}

void Tracking::update_actions(const Batch& batch, const std::int64_t* taken) {
  catch_up();
  const auto action = [&](Index i) { return has_actions_ ? taken[i] : 0; };
  check_batch(batch, watched(0).known->set().family(), dim_);
  for (Index i = 0, count = actions(); has_actions_ && i < batch.size(); ++i) {
    if (taken[i] >= 0 && taken[i] < count) continue;
    fail("action is ", taken[i], " in row ", i, ": it must lie between 0 and ", count - 1);
  }
  if (batch.size() == 1 && batch.w(0) > 0) return learn(batch, action(0));

  renew_(0)->update(batch);  // a set may refuse a row for a reason of its own
  std::deque<std::int64_t> actions;
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) > 0) actions.push_back(action(i));
  }
  waiting_.push(batch);
  waiting_actions_.swap(actions);
}

void Tracking::learn(const Batch& row, std::int64_t action) {
  Watched& own = watched(action);
  std::unique_lock<ObjectLock> held(own.known->lock());
  if (own.known->set().rows_seen() != own.alarm.rows()) {
    fail<std::runtime_error>(
        "the policy or the set inside this Tracking was given rows directly, which would look like "
        "a change: make a new Tracking, and give all the rows to its own update");
  }
  const Forecasters::Foretold foretold = forecasters_.foretell(*own.known, action, row);
  held.unlock();
  held = std::unique_lock(policy_->lock());
  policy_->update_actions(row, &action);
  forecasters_.learn(action);
  own.alarm.add(foretold.loss, foretold.least_loss);
  ++rows_, unchecked_ = action;
}

// Wherever this is interrupted, it can start again.
void Tracking::react() {
  if (!unchecked_) return;
  if (forecasters_.is_due()) {
    with_parts([&](std::vector<Offer::Part>& parts) { forecasters_.forget(parts); });
  }
  Watched& own = watched(*unchecked_);
  std::unique_lock<ObjectLock> held(own.known->lock());
  if (own.known->set().rows_seen() == own.alarm.rows() && own.alarm.fires(own.known->set())) {
    held.unlock();
    std::shared_ptr<Policy> renewed = renew_(actions());
    renewed->keep_fit();
    changes_.push_back(rows_);
    watched_.clear();
    std::atomic_store(&policy_, std::move(renewed));
    forecasters_.start_again();
  }
  unchecked_.reset();
}

void Tracking::catch_up() {
  waiting_.drain([&](const Batch& row) {
    react();
    learn(row, waiting_actions_.front());
    waiting_actions_.pop_front();
  });
  react();
}

const std::shared_ptr<Policy>& Tracking::current() {
  catch_up();
  return policy_;
}

const std::vector<Index>& Tracking::changes() {
  catch_up();
  return changes_;
}

double Tracking::evidence() {
  catch_up();
  double most = -kInfinity;
  for (Watched& each : watched_) {
    const Held held(each.known->lock());
    most = std::max(most, each.alarm.certified_evidence(each.known->set()));
  }
  return most;
}

std::optional<bool> Tracking::covers(const VectorView& theta) {
  const Held held(current()->lock());
  return policy_->covers(theta);
}

void Tracking::offer(const RowsView& arms, Offer& out) {
  out.hold(current()->lock());
  policy_->offer(arms, out);
  for (Offer::Part& part : out.parts()) part.guess = forecasters_.guess(part.action);
}

void Tracking::archive(Archive& archive) {
  catch_up();
  archive.field("rows", rows_);
  std::vector<double> changes(changes_.begin(), changes_.end());
  archive.field("changes", changes);
  for (double rows : changes) {
    if (!(rows >= 0 && rows <= double(rows_))) Archive::damaged("changes");
  }
  changes_.assign(changes.begin(), changes.end());
  const Index count = std::max<Index>(1, actions());
  forecasters_.archive(archive, count);
  for (Index action = 0; action < count; ++action) {
    watched(action).alarm.archive(archive, "alarm." + std::to_string(action));
  }
}

}  // namespace anyglm
