// A policy that is a rule on beliefs. For example, OFUGLB is
//
//   Player(std::make_shared<Optimism>(), std::make_shared<SetBeliefs>(likelihood_ratio_set)).
#pragma once

#include "anyglm/policies/policy.hpp"
#include "anyglm/rules/rule.hpp"

namespace anyglm {

// Makes every kind of choice from the subclass's `rule` and `offer`.
class ByRule : public Policy {
 public:
  void scores(const RowsView& arms, double* out) override;
  Index select(const RowsView& arms) override;
  std::vector<Index> select_top(const RowsView& arms, Index count) override;
  std::vector<Index> select_among(const RowsView& arms, const Available& available,
                                  Index count) override;
  Vector select_from(const Space& arms) override;
  const char* take_warning() override { return offer_.take_warning(); }

  // Gives what `question` makes of the offer of these arms.
  template <class Question>
  auto ask(const RowsView& arms, const Available* available, Question question) {
    const Offer::Question filled(offer_, *this, arms, available);
    return question(offer_);
  }

  // The same for the offer that stands for an infinite arm set.
  template <class Question>
  auto ask_of_space(Question question) {
    if (actions()) fail<Unsupported>("PerAction cannot choose from an infinite arm set");
    return ask(RowsView(nullptr, 0, dim()), nullptr, [&](Offer& offer) {
      if (offer.part(0).is_lifted) {
        fail<Unsupported>(
            "a policy on a KernelSet cannot choose from a Ball or a Box: give select an array of "
            "inputs, which may be drawn afresh in each round");
      }
      return question(offer);
    });
  }

 private:
  Offer offer_;
};

class Player : public ByRule {
 public:
  Player(std::shared_ptr<Rule> rule, BeliefsPtr beliefs)
      : rule_(std::move(rule)), beliefs_(std::move(beliefs)) {
    if (rule_ && rule_->reads_fit()) {
      const std::lock_guard<ObjectLock> held(beliefs_->lock());
      beliefs_->keep_fit();
    }
  }

  Rule* rule() override { return rule_.get(); }
  const BeliefsPtr& beliefs() const { return beliefs_; }

  ObjectLock& lock() override { return beliefs_->lock(); }
  Index dim() const override { return beliefs_->dim(); }
  double tolerance() const override { return beliefs_->tolerance(); }
  void update(const Batch& batch) override { beliefs_->update(batch); }
  Index actions() override { return beliefs_->actions(); }
  void update_actions(const Batch& batch, const std::int64_t* actions) override {
    beliefs_->update_actions(batch, actions);
  }
  std::optional<bool> covers(const VectorView& theta) override { return beliefs_->covers(theta); }
  std::optional<bool> covers_means(const RowsView& arms, const VectorView& means) override {
    return beliefs_->covers_means(arms, means);
  }
  void offer(const RowsView& arms, Offer& out) override { beliefs_->offer(arms, out); }
  void keep_fit() override { beliefs_->keep_fit(); }
  Columns* columns() override { return beliefs_->columns(); }
  void archive(Archive& archive) override { rule_->archive(archive), beliefs_->archive(archive); }

 private:
  std::shared_ptr<Rule> rule_;
  BeliefsPtr beliefs_;
};

}  // namespace anyglm
