#include "anyglm/policies/per_action.hpp"

#include <numeric>

#include "anyglm/common/errors.hpp"
#include "anyglm/sets/waiting_rows.hpp"

namespace anyglm {
namespace {

RowsView some_rows(const RowsView& rows, Index first, Index count) {
  return {rows.data() + first * rows.cols(), count, rows.cols()};
}

}  // namespace

PerAction::PerAction(FamilyPtr family, std::vector<std::shared_ptr<Policy>> members)
    : family_(std::move(family)), dim_(members.at(0)->dim()), tolerance_(members[0]->tolerance()) {
  Policy* const first = members[0].get();
  for (auto& member : members) admit(std::move(member));
  const auto* sieving = dynamic_cast<Sieved*>(first);
  if (sieving && sieving->alpha() < 1) {
    rule_ = Rule::kSieve;
  } else if (has_sets() && !dynamic_cast<ClosedFormOptimistic*>(first)) {
    rule_ = Rule::kOptimism;
  }
}

void PerAction::admit(std::shared_ptr<Policy> member) {
  const Policy &given = *member, &first = members_.empty() ? given : *members_.front();
  if (given.dim() != dim_ || typeid(given) != typeid(first) || member->actions()) {
    fail("the actions' policies must be of one kind and dimension");
  }
  optimists_.resize(members_.size());  // in case `members_` once failed to grow
  optimists_.push_back(optimist_of(*member));
  members_.push_back(std::move(member));
  ++count_;
}

void PerAction::add(std::shared_ptr<Policy> member) {
  admit(member);
  draw_seed(*member);
}

void PerAction::draw_seed(Policy& member) {
  member.reseed({random_.bits(), random_.bits(), random_.bits(), random_.bits()});
}

void PerAction::reseed(const Random::Seed& seed) {
  const Locks held = hold();
  random_ = Random(seed);
  for (const auto& member : members_) draw_seed(*member);
}

PerAction::Locks PerAction::hold() {
  Locks held;
  held.reserve(members_.size());
  for (const auto& member : members_) held.emplace_back(member->lock());
  return held;
}

void PerAction::check_contexts(const RowsView& arms) {
  if (arms.rows() == actions()) return;
  fail("there are ", actions(), " actions, so the context must have shape (", dim_, ",) or (",
       actions(), ", ", dim_, "), got (", arms.rows(), ", ", arms.cols(), ")");
}

// h for `each` directions of every action. An empty set counts as the one point at its MLE.
void PerAction::tabulate_ends(ScoreTable& table, const RowsView& directions, Index each) {
  table.reset(tolerance_, [this, directions, each](Index i) {
    double score;
    optimists_[i / each]->scores(some_rows(directions, i, 1), &score);
    return score;
  });
  for (Index k = 0; k < actions(); ++k) {
    const bool empty = set(k).is_empty();
    table.add(empty ? nullptr : set(k).scores(some_rows(directions, k * each, each)), each);
    if (!empty) continue;
    table.solved(k * each);
    if (!warning_) warning_ = optimists_[k]->take_warning();
  }
}

// Leaves the small sets' scores in `ranking_`.
Sieve& PerAction::sieve(const RowsView& arms) {
  both_directions(arms, directions_);
  tabulate_ends(sieve_.ends(), view(directions_), 2);
  sieve_.offer(actions(), sieved(0).alpha());
  ranking_.reset(tolerance_,
                 [this, arms](Index k) { return sieved(k).small_set().score(row_of(arms, k)); });
  for (Index k = 0; k < actions(); ++k) {
    ranking_.add(sieved(k).small_set().scores(some_rows(arms, k, 1)), 1);
  }
  return sieve_;
}

void PerAction::scores(const RowsView& arms, double* out) {
  check_contexts(arms);
  const Locks held = hold();
  if (rule_ == Rule::kSieve) {
    Sieve& kept = sieve(arms);
    for (Index k = 0; k < actions(); ++k) out[k] = kept.keeps(k) ? ranking_.solved(k) : -kInfinity;
    return;
  }
  for (Index k = 0; k < actions(); ++k) {
    members_[k]->scores(some_rows(arms, k, 1), out + k);
    if (!warning_) warning_ = members_[k]->take_warning();
  }
}

std::vector<Index> PerAction::choose_lazily(const RowsView& arms, Index count) {
  check_contexts(arms);
  const Locks held = hold();
  if (rule_ == Rule::kSieve) {
    return sieve(arms).choose_several([&](const auto& among) { return ranking_.best_of(among); },
                                      count);
  }
  tabulate_ends(ranking_, arms, 1);
  return ranking_.best_several(count);
}

Index PerAction::select(const RowsView& arms) { return select_top(arms, 1).front(); }

// A randomised member's scores show its next draw, so a choice moves every member to a new stream.
std::vector<Index> PerAction::select_top(const RowsView& arms, Index count) {
  if (rule_ != Rule::kScores) return choose_lazily(arms, count);
  std::vector<Index> chosen = Policy::select_top(arms, count);
  const Locks held = hold();
  for (const auto& member : members_) draw_seed(*member);
  return chosen;
}

void PerAction::update(const Batch&) {
  fail("each action has its own parameter, so update needs the action: pass action=");
}

void PerAction::update_actions(const Batch& batch, const std::int64_t* taken) {
  const Index count = batch.size();
  for (Index i = 0; i < count; ++i) {
    if (taken[i] >= 0 && taken[i] < actions()) continue;
    fail("action is ", taken[i], " in row ", i, ": it must lie between 0 and ", actions() - 1);
  }
  if (count > 0 && std::equal(taken + 1, taken + count, taken)) {
    const std::lock_guard<ObjectLock> held(members_[*taken]->lock());
    return members_[*taken]->update(batch);
  }

  check_batch(batch, *family_, dim_);
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return taken[a] < taken[b]; });
  std::vector<std::pair<Index, WaitingRows>> parts;
  for (Index i : order) {
    if (parts.empty() || parts.back().first != taken[i]) parts.emplace_back(taken[i], dim_);
    parts.back().second.push(batch.row(i));
  }
  const Locks held = hold();
  for (auto& [action, rows] : parts) members_[action]->update(rows.rows());
}

std::optional<bool> PerAction::covers(const VectorView& theta) {
  const Index stride = theta.size() == dim_ ? 0 : dim_;
  if (stride && theta.size() != actions() * dim_) {
    fail("theta must have ", dim_, " entries, or that many for each action, got ", theta.size());
  }
  for (Index k = 0; k < actions(); ++k) {
    const std::lock_guard<ObjectLock> held(members_[k]->lock());
    const std::optional<bool> covered = members_[k]->covers({theta.data() + k * stride, dim_});
    if (!covered.value_or(false)) return covered;
  }
  return true;
}

const char* PerAction::take_warning() { return std::exchange(warning_, nullptr); }

}  // namespace anyglm
