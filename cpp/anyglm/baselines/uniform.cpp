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
};

}  // namespace

std::shared_ptr<Policy> make_uniform(FamilyPtr family, SpacePtr space) {
  return std::make_shared<Uniform>(std::move(family), std::move(space));
}

}  // namespace anyglm
