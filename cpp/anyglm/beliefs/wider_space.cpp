#include "anyglm/beliefs/wider_space.hpp"

namespace anyglm {
namespace {

constexpr double kWidening = 16;

bool can_widen(const ConfidenceSet& set) {
  return set.space().is_bounded() && set.family().whole_line() && set.rows_seen() > 0;
}

}  // namespace

// The fit only saves solving for the MLE where the boundary is more than a standard error away.
bool WiderSpace::is_confined(ConfidenceSet& set, RunningFit& fit, const VectorView& x) {
  if (!can_widen(set)) return false;
  const auto reaches_out = [&](const VectorView& direction) {
    Vector point;
    fit.multiply(direction, point);
    point = fit.mean() + point / std::sqrt(direction.dot(point));
    return !set.space().contains(view(point));
  };
  const Vector outwards = fit.mean() - set.space().interior();
  return (reaches_out(x) || reaches_out(view(outwards))) && set.mle_on_boundary();
}

const Fit& WiderSpace::wider_fit() {
  if (!ball_)
    ball_ = Space::ball(set_.dim(), std::min(kMaxMagnitude, kWidening * set_.space().radius()));
  if (rows_ != set_.rows_seen()) fit_ = fit_mle(set_.likelihood(), *ball_);
  rows_ = set_.rows_seen();
  return *fit_;
}

double WiderSpace::upper_end(const VectorView& x) {
  const Fit& fit = wider_fit();
  const std::optional<Level> own = set_.sublevel();
  const Level level = own ? *own : Level{set_.squared_radius() / 2, true};
  return maximize_over_sublevel(set_.likelihood(), *ball_, fit, level, x, set_.tolerance())
      .value.upper;
}

bool WiderSpace::refutes(RunningFit& fit) {
  const Space& space = set_.space();
  if (!can_widen(set_) || space.contains(view(fit.mean()))) return false;
  const std::optional<Level> own = set_.sublevel();
  if (own && !own->above_least_loss) return false;
  // The wider ball's own set would be deeper by about d log(its widening).
  const double depth = set_.squared_radius() + double(set_.dim()) * std::log(kWidening);
  return set_.fit().least_loss.lower - wider_fit().least_loss.upper > depth;
}

}  // namespace anyglm
