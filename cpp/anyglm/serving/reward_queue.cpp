#include "anyglm/serving/reward_queue.hpp"

#include <cstring>

namespace anyglm {

RewardQueue::RewardQueue(std::shared_ptr<Policy> policy, BeliefsPtr learner, Settings settings)
    : policy_(std::move(policy)), learner_(std::move(learner)), settings_(std::move(settings)) {
  if (!(settings_.window > 0 && settings_.window < kInfinity)) {
    fail("window must be positive and finite, got ", settings_.window);
  }
  try {
    const double x = 0;
    check_batch({RowsView(&x, 1, 1), &settings_.default_reward}, *settings_.family, 1);
  } catch (const std::invalid_argument& error) {
    fail("default_reward is not a valid reward: ", error.what());
  }
  if (settings_.count_pending) pending_choice_.emplace(policy_->chooser());
}

double RewardQueue::read_clock(double reading) {
  if (!std::isfinite(reading)) fail("the clock's time must be finite, got ", reading);
  const SteadyTime before = std::exchange(clock_, clock_.after(reading, settings_.window));
  is_clock_behind_ = clock_.time != reading;
  first_of_call_ = counts_.issued;
  return clock_.offset > before.offset ? clock_.set_back : 0;
}

bool RewardQueue::release_oldest() {
  if (rows_.empty() || !is_due(rows_.front(), clock_.time)) return false;
  const Row& row = rows_.front();
  if (!row.is_doubted) learner_->update_actions(as_batch(row), &row.action);
  ++(row.is_doubted ? counts_.lost : counts_.released);
  pop_oldest();
  return true;
}

Ticket RewardQueue::drop_oldest() {
  const Ticket ticket = rows_.at(0).ticket;
  ++counts_.lost;
  pop_oldest();
  return ticket;
}

void RewardQueue::pop_oldest() {
  rows_.pop_front();
  if (counted_ == 0) return;
  --counted_;
  pending_choice_->release_oldest();
}

Index RewardQueue::discard() {
  const Index count = pending();
  rows_.clear();
  forget_counted_rows();
  counts_.lost += count;
  return count;
}

void RewardQueue::take_back() {
  while (!rows_.empty() && Index(rows_.back().ticket.serial) >= first_of_call_) rows_.pop_back();
  if (counted_ > rows_.size()) forget_counted_rows();
}

void RewardQueue::forget_counted_rows() {
  if (std::exchange(counted_, 0) > 0) pending_choice_->clear();
}

std::vector<Index> RewardQueue::choose(const RowsView& arms, std::optional<Index> count,
                                       const Available* available) {
  if (pending_choice_) {
    for (; counted_ < rows_.size(); ++counted_) {
      const Row& row = rows_[counted_];
      pending_choice_->hold(view(row.x), row.exposure, row.action);
    }
    return pending_choice_->choose(arms, count.value_or(1), available);
  }
  Policy& chooser = policy_->chooser();
  if (available) return chooser.select_among(arms, *available, count.value_or(1));
  return count ? chooser.select_top(arms, *count) : std::vector<Index>{chooser.select(arms)};
}

void RewardQueue::decide(const RowsView& arms, double exposure, std::optional<Index> count,
                         const Available* available, std::vector<Decision>& out) {
  // A bad exposure must not use up a random draw.
  check({RowsView(arms.data(), 1, arms.cols()), &settings_.default_reward, &exposure});
  std::vector<Index> chosen = choose(arms, count, available);
  std::vector<double> probabilities(chosen.size());
  policy_->explore(chosen, arms.rows(), available, probabilities.data());
  const bool has_actions = policy_->actions() > 0;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Index arm = chosen[i];
    out.push_back(
        {arm, issue(row_of(arms, arm), exposure, has_actions ? arm : 0), probabilities[i]});
  }
}

Ticket RewardQueue::issue(const VectorView& x, double exposure, Index action) {
  Row row = {{}, clock_.time, exposure, settings_.default_reward, action, false, x};
  check(as_batch(row));
  row.ticket.serial = std::uint64_t(counts_.issued);
  std::memcpy(&row.ticket.mark, &clock_.time, sizeof(double));
  if (settings_.secret_tickets || is_clock_behind_) row.ticket.mark ^= settings_.entropy();
  rows_.push_back(std::move(row));
  settings_.dim = x.size();
  ++counts_.issued;
  return rows_.back().ticket;
}

void RewardQueue::check(const Batch& batch) const {
  check_batch(batch, *settings_.family, settings_.dim ? settings_.dim : batch.dim());
}

bool RewardQueue::report(const Ticket& ticket, double reward) {
  const auto row = std::partition_point(rows_.begin(), rows_.end(), [&](const Row& each) {
    return each.ticket.serial < ticket.serial;
  });
  if (row == rows_.end() || row->ticket.serial != ticket.serial ||
      row->ticket.mark != ticket.mark || is_due(*row, clock_.time)) {
    ++counts_.late_reports;
    return false;
  }
  check(as_batch(*row).with(&reward, &row->exposure));
  row->reward = reward;
  return true;
}

// At a steady rate of decisions, a gap that is a share s of the window can lose about that share of
// the reports on the n rows. With s <= 2 / sqrt(n), that is of the size of their chance variation.
// After a burst the reports come far faster than that, so the gap must also be short in seconds.
void RewardQueue::resume(double saved_at, double loaded_at) {
  constexpr double kLongestGap = 30;
  const double share = std::min(0.1, 2 / std::sqrt(double(pending())));
  if (std::abs(loaded_at - saved_at) <= std::min(kLongestGap, share * settings_.window)) return;
  const double time = clock_.after(saved_at, settings_.window).time;
  for (Row& row : rows_) row.is_doubted |= !is_due(row, time);
}

const char* RewardQueue::take_warning() {
  const char* warning = pending_choice_ ? pending_choice_->take_warning() : nullptr;
  return warning ? warning : policy_->take_warning();
}

void RewardQueue::archive(Archive& archive) {
  archive.field("time", clock_.time);
  archive.field("offset", clock_.offset);
  archive.field("set_back", clock_.set_back);
  if (!(clock_.time < kInfinity && std::isfinite(clock_.offset + clock_.set_back))) {
    Archive::damaged("time");
  }
  archive.field("issued", counts_.issued);
  archive.field("released", counts_.released);
  archive.field("late_reports", counts_.late_reports);
  archive.field("lost", counts_.lost);
  first_of_call_ = counts_.issued;
  archive_rows(archive);
}

// "decisions" has eight numbers for each row, and "features" has its x.
void RewardQueue::archive_rows(Archive& archive) {
  constexpr std::size_t kWidth = 8;
  constexpr double kHalf = 0x1p32;  // a mark takes two numbers
  std::vector<double> table, features;
  for (const Row& row : rows_) {
    const std::uint64_t mark = row.ticket.mark;
    table.insert(table.end(),
                 {double(row.ticket.serial), double(mark >> 32), double(mark & 0xffffffff),
                  row.time, row.exposure, row.reward, double(row.action), double(row.is_doubted)});
    features.insert(features.end(), row.x.begin(), row.x.end());
  }
  archive.field("decisions", table);
  archive.field("features", features);
  if (!archive.reading()) return;

  const std::size_t count = table.size() / kWidth, dim = count ? features.size() / count : 0;
  if (table.size() != count * kWidth || features.size() != count * dim || (count && !dim)) {
    Archive::damaged("decisions");
  }
  const auto below = [](double value, double end) {
    if (!(value >= 0 && value < end && value == std::floor(value))) Archive::damaged("decisions");
    return std::uint64_t(value);
  };
  const double actions = double(std::max<Index>(1, policy_->actions()));
  for (std::size_t i = 0; i < count; ++i) {
    const double* saved = &table[i * kWidth];
    const Ticket ticket = {below(saved[0], double(counts_.issued)),
                           below(saved[1], kHalf) << 32 | below(saved[2], kHalf)};
    Row row = {ticket,
               saved[3],
               saved[4],
               saved[5],
               std::int64_t(below(saved[6], actions)),
               below(saved[7], 2) == 1,
               VectorView(&features[i * dim], Index(dim))};
    const bool is_in_order =
        i == 0 || (rows_.back().ticket.serial < ticket.serial && rows_.back().time <= row.time);
    if (!(is_in_order && std::isfinite(row.time) && row.time <= clock_.time)) {
      Archive::damaged("decisions");
    }
    check(as_batch(row));
    settings_.dim = Index(dim);
    rows_.push_back(std::move(row));
  }
}

}  // namespace anyglm
