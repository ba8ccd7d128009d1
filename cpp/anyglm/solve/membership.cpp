#include "anyglm/solve/membership.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/solve/local_model.hpp"

namespace anyglm {
namespace {

using tuning::membership::kSweep;

// Parameters that wait to share one sweep of the rows.
class Queue {
 public:
  Queue(const Likelihood& likelihood, double level) : likelihood_(likelihood), level_(level) {}

  void push(const double* theta, bool* answer) {
    tallies_[count_] = Tally();
    points_[count_] = {&tallies_[count_], {theta, &tallies_[count_], nullptr, nullptr}};
    answers_[count_] = answer;
    if (++count_ == kSweep) flush();
  }

  void flush() {
    likelihood_.catch_up(points_, count_);
    for (int k = 0; k < count_; ++k) *answers_[k] = tallies_[k].loss_bracket().lower <= level_;
    count_ = 0;
  }

 private:
  const Likelihood& likelihood_;
  double level_;
  int count_ = 0;
  Tally tallies_[kSweep];
  ExpansionRef points_[kSweep];
  bool* answers_[kSweep];
};

}  // namespace

void test_membership(const Likelihood& likelihood, const Space& space, const Fit& fit, double level,
                     const RowsView& thetas, bool* inside) {
  namespace guess = tuning::membership;
  const Index dim = space.dim();
  const bool use_models =
      likelihood.rows_stored() >= guess::kAnchorsFromRows && thetas.rows() > kSweep;
  const Index capacity = dim <= guess::kAnchorsUpToDim ? guess::kMaxAnchors : 1;
  std::vector<Expansion<kAnyDim>> anchors;
  if (use_models) anchors.push_back(fit.point);
  Matrix places = fit.point.theta.transpose().replicate(capacity, 1);
  Vector theta(dim), distances(capacity);
  LocalModel<kAnyDim> model(space, &likelihood);
  Queue queue(likelihood, level);

  for (Index i = 0; i < thetas.rows(); ++i) {
    poll_interrupt(64 * dim);
    inside[i] = space.contains(row_of(thetas, i));
    if (!inside[i]) continue;
    if (use_models) {
      theta = row_of(thetas, i);
      distances.setZero();
      for (Index j = 0; j < dim; ++j)
        distances.array() += (places.col(j).array() - theta[j]).square();
      Index nearest;
      distances.head(anchors.size()).minCoeff(&nearest);
      model.attach(anchors[nearest]);
      const Bracket loss = model.loss_at(theta);
      inside[i] = loss.upper <= level;
      if (inside[i] || loss.lower > level + guess::kPassWithinErrors * anchors[nearest].loss_error)
        continue;
      if (Index(anchors.size()) < capacity) {
        Expansion<kAnyDim> point(dim);
        point.move_to(theta);
        likelihood.catch_up(point);
        inside[i] = point.loss_bracket().lower <= level;
        if (!point.finite()) continue;
        places.row(anchors.size()) = theta;
        anchors.push_back(std::move(point));
        continue;
      }
    }
    queue.push(row_of(thetas, i).data(), inside + i);
  }
  queue.flush();
}

}  // namespace anyglm
