// Plays an arm at random, and learns nothing.
#include "anyglm/baselines/randomized_rival.hpp"

namespace anyglm {
namespace {

class Uniform final : public RandomizedRival {
 public:
  using RandomizedRival::RandomizedRival;

  void update(const Batch& batch) override { check_batch(batch, *family_, dim()); }

 private:
  void draw_scores(const RowsView& arms, Random& random, double* out) override {
    for (Index i = 0; i < arms.rows(); ++i) out[i] = random.uniform();
  }

  // In a ball: the first d coordinates of a point on the sphere in d + 2 dimensions.
  Vector draw_arm(const Space& arms, Random& random) override {
    Vector arm(dim() + 2);
    if (arms.is_ball()) {
      random.fill_normal(arm.data(), arm.size());
      return arms.radius() / arm.norm() * arm.head(dim());
    }
    for (Index j = 0; j < dim(); ++j) {
      const double lower = -arms.offsets()[dim() + j], upper = arms.offsets()[j];
      arm[j] = lower + random.uniform() * (upper - lower);
    }
    return arm.head(dim());
  }
};

}  // namespace

std::shared_ptr<Policy> make_uniform(FamilyPtr family, SpacePtr space) {
  return std::make_shared<Uniform>(std::move(family), std::move(space));
}

}  // namespace anyglm
