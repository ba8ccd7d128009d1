// Plays the best arm under the MLE over the space.
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/infinite_arms.hpp"
#include "anyglm/lazy/lazy_ellipsoid.hpp"
#include "anyglm/solve/mle.hpp"

namespace anyglm {
namespace {

class Greedy final : public Rival {
 public:
  Greedy(FamilyPtr family, SpacePtr space)
      : Rival(std::move(family), std::move(space)), likelihood_(family_, dim()) {}

  double tolerance() const override { return kDefaultTolerance; }

  void scores(const RowsView& arms, double* out) override {
    for (Index i = 0; i < arms.rows(); ++i) out[i] = row_of(arms, i).dot(mle());
  }

  Index select(const RowsView& arms) override {
    if (arms.rows() == 1) return 0;
    if (!lazy_) lazy_ = LazyEllipsoid::create(likelihood_, *space_);
    lazy_->shortlist(arms, {0, 0}, false, tolerance(), shortlist_);
    return shortlist_.resolve([&](Index i) { return row_of(arms, i).dot(mle()); }, tolerance());
  }

  Vector select_from(const Space& arms) override { return best_arm_for(arms, mle()); }

  void update(const Batch& batch) override {
    check_batch(batch, *family_, dim());
    require_finite_loss(*family_, *space_, batch);
    likelihood_.append(batch);
  }

  void archive(Archive& archive) override { likelihood_.archive(archive); }

 private:
  const Vector& mle() {
    if (fitted_rows_ != likelihood_.rows_seen()) {
      mle_ = fit_mle(likelihood_, *space_).point.theta;
      fitted_rows_ = likelihood_.rows_seen();
    }
    return mle_;
  }

  Likelihood likelihood_;
  std::unique_ptr<LazyEllipsoid> lazy_;
  Shortlist shortlist_;
  Vector mle_;
  Index fitted_rows_ = -1;
};

}  // namespace

std::shared_ptr<Policy> make_greedy(FamilyPtr family, SpacePtr space) {
  space->require_bound("Greedy");
  return std::make_shared<Greedy>(std::move(family), std::move(space));
}

}  // namespace anyglm
