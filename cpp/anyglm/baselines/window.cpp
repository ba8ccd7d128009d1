#include "anyglm/baselines/window.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {

Window::Window(Maker make_copy, Index keep, Index step)
    : make_copy_(std::move(make_copy)),
      copy_(make_copy_()),
      keep_(keep),
      step_(step),
      dim_(copy_->dim()),
      actions_(copy_->actions()),
      is_random_(copy_->is_random()) {
  if (keep < 0 || step < 1) fail("a window must keep 0 or more rows, and step by 1 or more");
}

// One at a time, because a user's policy may take no batch.
void Window::teach(Policy& other) const {
  for (const Row& row : rows_) {
    const Batch batch(RowsView(row.x.data(), 1, row.x.size()), &row.r,
                      row.w == 1 ? nullptr : &row.w);
    const std::int64_t action = row.action;
    actions_ > 0 ? other.update_actions(batch, &action) : other.update(batch);
    poll_interrupt(100 + row.x.size() * row.x.size());
  }
}

Policy& Window::copy() {
  if (!copy_) {
    std::shared_ptr<Policy> made = make_copy_();
    teach(*made);
    copy_ = std::move(made);
  }
  return *copy_;
}

Policy& Window::seeded() {
  Policy& policy = copy();
  if (!is_random_) return policy;
  ahead_ = random_;
  const auto next = [&] {
    return Random::Seed{ahead_.bits(), ahead_.bits(), ahead_.bits(), ahead_.bits()};
  };
  policy.reseed(next());
  if (&policy.chooser() != &policy) policy.chooser().reseed(next());
  return policy;
}

void Window::update_actions(const Batch& batch, const std::int64_t* actions) {
  const Index before = rows();
  if (before > 0 && batch.dim() != rows_.back().x.size())
    fail("X has dimension ", batch.dim(), ", but ", rows_.back().x.size(), " is expected");
  Policy& policy = copy();
  try {
    const bool named = actions_ > 0 && actions;
    named ? policy.update_actions(batch, actions) : policy.update(batch);  // which checks the rows
    for (Index i = 0; i < batch.size(); ++i) {
      if (batch.w(i) > 0)
        rows_.push_back({batch.x(i), batch.w(i), batch.r(i), named ? Index(actions[i]) : 0});
    }
  } catch (...) {
    rows_.erase(rows_.begin() + before, rows_.end());
    copy_.reset();
    throw;
  }
  if (rows() < keep_ + step_) return;
  rows_.erase(rows_.begin(), rows_.begin() + (rows() - keep_) / step_ * step_);
  copy_.reset();
}

void Window::archive(Archive& archive) {
  random_.archive(archive);
  Index width = rows_.empty() ? 0 : rows_.front().x.size();
  std::vector<double> table;  // each row's x, w, r and action
  for (const Row& row : rows_) {
    table.insert(table.end(), row.x.data(), row.x.data() + width);
    table.insert(table.end(), {row.w, row.r, double(row.action)});
  }
  archive.field("width", width);
  archive.field("rows", table);
  if (!archive.reading()) return;
  const Index size = Index(table.size());
  if (size % (width + 3) != 0 || size / (width + 3) >= keep_ + step_) Archive::damaged("rows");
  rows_.clear();
  copy_.reset();
  for (const double* row = table.data(); row != table.data() + size; row += width + 3) {
    const double action = row[width + 2];
    if (!(action >= 0 && action < double(std::max<Index>(1, actions_)))) Archive::damaged("rows");
    rows_.push_back({VectorView(row, width), row[width], row[width + 1], Index(action)});
  }
  copy();  // refuses rows that the policy cannot have learned
}

}  // namespace anyglm
