#include "anyglm/beliefs/offer.hpp"

namespace anyglm {
namespace {

class NarrowedScores final : public LazyScores {
 public:
  NarrowedScores(std::unique_ptr<LazyScores> scores, const Narrowing* narrowings)
      : scores_(std::move(scores)), narrowings_(narrowings) {}

  Bracket bracket(Index arm) const override {
    const Bracket score = scores_->bracket(arm);
    return {narrowings_[arm](score.lower), narrowings_[arm](score.upper)};
  }
  double estimate(Index arm) const override { return narrowings_[arm](scores_->estimate(arm)); }
  bool refine(Index arm, double enough) override {
    return scores_->refine(arm, narrowings_[arm].inverse(enough));
  }

 private:
  std::unique_ptr<LazyScores> scores_;
  const Narrowing* narrowings_;
};

}  // namespace

void write_both_directions(const RowsView& rows, double* out) {
  const Index dim = rows.cols();
  for (const double *x = rows.data(), *end = x + rows.size(); x < end; x += dim, out += 2 * dim) {
    for (Index j = 0; j < dim; ++j) out[j] = x[j], out[dim + j] = -x[j];
  }
}

Offer::Question::Question(Offer& offer, Beliefs& beliefs, const RowsView& arms,
                          const Available* available)
    : release_{offer} {
  offer.parts_.clear();
  offer.longest_row_ = -1;
  offer.is_whole_ = !available || Index(available->size()) == arms.rows();
  if (offer.is_whole_) {
    beliefs.offer(arms, offer);
  } else if (!beliefs.actions()) {
    offer.available_rows_ = arms(*available, Eigen::placeholders::all);
    beliefs.offer(view(offer.available_rows_), offer);
  } else {
    beliefs.offer(arms, offer);
    std::vector<Part> kept;
    for (Index action : *available) kept.push_back(offer.parts_[action]);
    offer.parts_.swap(kept);
  }
}

double Offer::longest_row() {
  if (longest_row_ >= 0) return longest_row_;
  double most = 0;
  for (const Part& each : parts_)
    most = std::max(most, each.rows.rowwise().squaredNorm().maxCoeff());
  return longest_row_ = std::sqrt(most) + margin::kLostLength;
}

double Offer::upper_end(Index arm, const VectorView& direction) {
  Part& own = part(arm);
  return falls_back(own) ? own.known->greedy_score(direction) : own.known->score(direction);
}

const std::vector<Narrowing>& Offer::narrowings() {
  narrowings_.clear();
  for (Index i = 0; i < size(); ++i) narrowings_.push_back(part(i).pending->narrowing(row(i)));
  shrink_gaps(narrowings_);
  return narrowings_;
}

void Offer::tabulate_upper_ends(ScoreTable& table) {
  if (has_pending()) narrowings();
  table.reset(tolerance(), [this](Index i) {
    const double end = upper_end(i, row(i));
    return has_pending() ? narrowings_[i](end) : end;
  });
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    Part& each = parts_[k];
    std::unique_ptr<LazyScores> scores =
        falls_back(each) ? nullptr : each.known->brackets(each.rows);
    if (scores && has_pending()) {
      scores = std::make_unique<NarrowedScores>(std::move(scores), &narrowings_[k]);
    }
    table.add(std::move(scores), each.rows.rows());
  }
}

void Offer::tabulate_both_ends(ScoreTable& table) {
  directions_.resize(2 * size(), parts_[0].rows.cols());
  table.reset(tolerance(),
              [this](Index i) { return upper_end(i / 2, row_of(view(directions_), i)); });
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    Part& each = parts_[k];
    const RowsView both = some_rows(view(directions_), 2 * Index(k), 2 * each.rows.rows());
    write_both_directions(each.rows, &directions_(2 * Index(k), 0));
    table.add(falls_back(each) ? nullptr : each.known->brackets(both), both.rows());
  }
}

}  // namespace anyglm
