#include "anyglm/beliefs/set_beliefs.hpp"

#include "anyglm/beliefs/offer.hpp"

namespace anyglm {

void SetBeliefs::offer(const RowsView& arms, Offer& out) {
  out.parts().push_back({this, arms, arms, arms});
}

bool SetBeliefs::falls_back(const char*& warning) {
  if (!set_->is_empty()) return false;
  if (!std::exchange(warned_, true)) {
    warning =
        "the confidence set is empty, so the model is wrong or the space is too small; while it "
        "is, the policy plays the best arm under the MLE and has no guarantee";
  }
  return true;
}

Index SetBeliefs::best(const RowsView& rows) {
  if (rows.rows() == 1) return 0;
  shortlist(rows, shortlist_);
  return shortlist_.resolve([&](Index i) { return score(row_of(rows, i)); }, tolerance());
}

Index SetBeliefs::best_greedily(const RowsView& rows) {
  if (!greedy_) greedy_ = LazyEllipsoid::create(set_->likelihood(), set_->space());
  greedy_->shortlist(rows, {0, 0}, false, tolerance(), shortlist_);
  return shortlist_.resolve([&](Index i) { return greedy_score(row_of(rows, i)); }, tolerance());
}

Information& SetBeliefs::information() {
  if (!information_) information_ = std::make_unique<Information>(*set_);
  return *information_;
}

SmallSet& SetBeliefs::small_set(double optimism) {
  if (!small_) small_ = std::make_unique<SmallSet>(*set_, optimism);
  return *small_;
}

Maximum ClosedFormBeliefs::optimum(const VectorView& x) {
  const double value = ellipsoid_.closed_form(x);
  return {ellipsoid_.closed_form_point(x), {value, value}, true, false};
}

}  // namespace anyglm
