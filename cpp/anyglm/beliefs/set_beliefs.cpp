#include "anyglm/beliefs/set_beliefs.hpp"

#include "anyglm/beliefs/offer.hpp"

namespace anyglm {

void SetBeliefs::keep_fit() {
  if (!fit_) fit_.emplace(set_->family(), set_->space());
}

RunningFit& SetBeliefs::running_fit() {
  keep_fit();
  if (fit_->is_due(set_->rows_seen())) fit_->refit(set_->likelihood());
  return *fit_;
}

void SetBeliefs::learn(const Batch& batch, const Batch& samples) {
  if (!fit_) return set_->update(batch);
  check_batch(batch, set_->family(), set_->dim());
  running_fit().learn(
      samples, [&]() -> const Likelihood& { return set_->likelihood(); },
      [&] { set_->update(batch); });
}

void SetBeliefs::archive(Archive& archive) {
  archive.rare_flag("warned", warned_);
  if (archive.reading() && archive.has("fit")) keep_fit();
  if (fit_) fit_->archive(archive);
}

// Thousands of actions may have no rows. Their ends need no solver, nor its d x d matrices.
bool SetBeliefs::is_whole_space() const {
  return set_->rows_seen() == 0 && set_->space().encloses_exactly() && set_->sublevel();
}

double SetBeliefs::score(const VectorView& x) {
  return is_whole_space() ? set_->space().enclose(x).upper : optimum(x).value.upper;
}

void SetBeliefs::scores(const RowsView& rows, double* out) {
  if (!is_whole_space()) return set_->upper_ends(rows, out);
  for (Index i = 0; i < rows.rows(); ++i) out[i] = score(row_of(rows, i));
}

std::unique_ptr<LazyScores> SetBeliefs::brackets(const RowsView& rows) {
  return is_whole_space() ? nullptr : set_->scores(rows);
}

void SetBeliefs::offer(const RowsView& arms, Offer& out) {
  out.parts().push_back({this, arms, arms, arms});
}

bool SetBeliefs::falls_back(const char*& warning) {
  if (set_->rows_seen() == 0 || !set_->is_empty()) return false;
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

Maximum ClosedFormBeliefs::optimum(const VectorView& x) {
  const double value = ellipsoid_.closed_form(x);
  return {ellipsoid_.closed_form_point(x), {value, value}, true, false};
}

}  // namespace anyglm
