// Any policy, on the latest rows alone. When it holds keep + step rows, it drops all but the last
// `keep`, and gives those to a new copy of the policy. So keep = 0 is a restart every `step` rows.
//
// The rows and a random stream are the whole state. The copy is made from them when it is needed,
// and is seeded from that stream before each choice.
#pragma once

#include <deque>
#include <functional>

#include "anyglm/policies/policy.hpp"

namespace anyglm {

class Window final : public Policy {
 public:
  using Maker = std::function<std::shared_ptr<Policy>()>;

  Window(Maker make_copy, Index keep, Index step);

  Index dim() const override { return dim_; }
  Index actions() override { return actions_; }
  bool is_random() const override { return is_random_; }
  Index rows() const { return Index(rows_.size()); }

  void scores(const RowsView& arms, double* out) override { seeded().scores(arms, out); }
  Index select(const RowsView& arms) override { return drawn(seeded().select(arms)); }
  std::vector<Index> select_top(const RowsView& arms, Index count) override {
    return drawn(seeded().select_top(arms, count));
  }
  std::vector<Index> select_among(const RowsView& arms, const Available& available,
                                  Index count) override {
    return drawn(seeded().select_among(arms, available, count));
  }
  Vector select_from(const Space& arms) override { return drawn(seeded().select_from(arms)); }

  void update(const Batch& batch) override { update_actions(batch, nullptr); }
  void update_actions(const Batch& batch, const std::int64_t* actions) override;
  // Gives the rows that are held to another copy.
  void teach(Policy& other) const;

  std::optional<bool> covers(const VectorView& theta) override { return copy().covers(theta); }
  std::optional<bool> covers_means(const RowsView& arms, const VectorView& means) override {
    return copy().covers_means(arms, means);
  }
  const char* take_warning() override { return copy_ ? copy_->take_warning() : nullptr; }
  void reseed(const Random::Seed& seed) override { random_ = Random(seed); }
  void archive(Archive& archive) override;

 private:
  struct Row {
    Vector x;
    double w, r;
    Index action;
  };

  Policy& copy();
  Policy& seeded();
  template <class Choice>
  Choice drawn(Choice choice) {
    if (is_random_) random_ = ahead_;
    return choice;
  }

  Maker make_copy_;
  std::shared_ptr<Policy> copy_;  // null, or it has learned `rows_`
  const Index keep_, step_, dim_, actions_;
  const bool is_random_;
  std::deque<Row> rows_;
  Random random_, ahead_;
};

}  // namespace anyglm
