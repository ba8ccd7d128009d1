#include "anyglm/sim/arm_source.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/policies/arm_search.hpp"

namespace anyglm {
namespace {

template <int D>
double largest_predictor(const RowsView& arms, const VectorView& theta) {
  const Eigen::Map<const Vec<D>> weights(theta.data(), theta.size());
  double best = -kInfinity;
  for (Index i = 0; i < arms.rows(); ++i) {
    best =
        std::max(best, Eigen::Map<const Vec<D>>(row_of(arms, i).data(), theta.size()).dot(weights));
  }
  return best;
}

}  // namespace

ArmSource::Play FiniteArmSource::play(Policy& policy, Index round, const VectorView& theta,
                                      Random& random) {
  const RowsView arms = offer(round, random);
  if (arms.size() > 1024) poll_interrupt(16 * arms.size());
  const Index choice = policy.select(arms);
  return {choice, row_of(arms, choice),
          arms.cols() == 2 ? largest_predictor<2>(arms, theta)
                           : largest_predictor<kAnyDim>(arms, theta)};
}

RandomArms::RandomArms(Index count, Index dim, bool fixed, bool unit) : fixed_(fixed), unit_(unit) {
  if (count < 1 || count > kMaxArms)
    fail("the number of arms must lie between 1 and ", kMaxArms, ", got ", count);
  arms_.resize(count, dim);
  normals_.resize(std::min(count, kArmsAtOnce), dim + 2);
}

RowsView RandomArms::offer(Index round, Random& shared) {
  if (fixed_ && round > 0) return view(arms_);
  Random random = shared;  // a local copy stays in registers
  const Index dim = arms_.cols();
  if (dim == 2) {
    // Points of the square, kept if they fall in the disc; the loop has no branch on that.
    for (double *next = arms_.data(), *end = next + arms_.size(); next != end;) {
      const std::uint64_t bits = random.bits();
      next[0] = (double(std::int32_t(bits)) + 0.5) * 0x1p-31;
      next[1] = (double(std::int32_t(bits >> 32)) + 0.5) * 0x1p-31;
      const std::int64_t u = std::int32_t(bits), v = std::int32_t(bits >> 32);
      next += 2 * (std::uint64_t(u * u + u) + std::uint64_t(v * v + v) < (std::uint64_t(1) << 62));
    }
  } else {
    // The first d coordinates of a uniform point on the sphere in d + 2 dimensions.
    for (Index first = 0; first < arms_.rows(); first += kArmsAtOnce) {
      const Index count = std::min(kArmsAtOnce, arms_.rows() - first);
      random.fill_normal(normals_.data(), count * (dim + 2));
      // Step by step for all the arms, so that their roots and quotients overlap.
      Eigen::Array<double, Eigen::Dynamic, 1, 0, kArmsAtOnce> scales(count);
      for (Index i = 0; i < count; ++i) scales[i] = row_of(view(normals_), i).squaredNorm();
      for (Index i = 0; i < count; ++i) scales[i] = 1 / std::sqrt(scales[i]);
      for (Index i = 0; i < count; ++i) {
        Eigen::Map<Vector>(&arms_(first + i, 0), dim) =
            VectorView(&normals_(i, 0), dim) * scales[i];
      }
    }
  }
  for (Index i = 0; unit_ && i < arms_.rows(); ++i) arms_.row(i).normalize();
  shared = random;
  return view(arms_);
}

ScheduledArms::ScheduledArms(const RowsView& table, Index count) : table_(table), count_(count) {
  if (count < 1 || table.rows() < count) fail("arms is empty: at least one arm is needed");
  check_arms(RowsView(table.data(), count, table.cols()), table.cols());
  check_rows("arms", table, table.cols());
}

RowsView ScheduledArms::offer(Index round, Random&) {
  const Index first = round % (table_.rows() / count_) * count_;
  return {row_of(table_, first).data(), count_, table_.cols()};
}

InfiniteArms::InfiniteArms(SpacePtr arms) : arms_(std::move(arms)) {
  check_arm_space(*arms_, arms_->dim());
}

ArmSource::Play InfiniteArms::play(Policy& policy, Index, const VectorView& theta, Random&) {
  check_arm_space(*arms_, policy.dim());
  played_ = policy.select_from(*arms_);
  return {-1, view(played_), arms_->enclose(theta).upper};
}

}  // namespace anyglm
