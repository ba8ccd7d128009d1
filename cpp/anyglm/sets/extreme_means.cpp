#include "anyglm/sets/extreme_means.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/subproblem/geometry.hpp"

namespace anyglm {
namespace {

// The range of x.theta over the space, widened by the solver's error.
Bracket predictor_range(const Space& space, const VectorView& x) {
  if (space.encloses_exactly()) return space.enclose(x);
  const double slack = 1e-11 * space.radius() * x.norm();
  return {x.dot(support_point(space, -x)) - slack, x.dot(support_point(space, x)) + slack};
}

}  // namespace

Matrix extreme_means(const Family& family, const Space& space, const Batch& batch) {
  constexpr Index kRowsPerCall = 8192;
  Matrix mean(2, batch.size());
  for (Index begin = 0; begin < batch.size(); begin += kRowsPerCall) {
    const Index count = std::min(kRowsPerCall, batch.size() - begin);
    poll_interrupt(count * (100 + space.dim()));
    Matrix z(2, count), m(2, count);
    const auto evaluate = [&] {
      family.evaluate(z.data(), z.size(), m.data(), &mean(0, begin), nullptr);
    };
    const auto finite = [&](Index i) {
      return batch.w(begin + i) == 0 || std::isfinite(m.col(i).sum() + mean.col(begin + i).sum());
    };

    // The built-in families' interval comes first; the space's own is narrower but dearer.
    for (Index i = 0; i < count; ++i) {
      const double reach = space.radius() * batch.entries(begin + i).norm();
      z.col(i) << -reach, reach;
    }
    if (family.whole_line()) evaluate();
    bool narrowed = false;
    for (Index i = 0; i < count; ++i) {
      if (family.whole_line() && finite(i)) continue;
      const Bracket range = predictor_range(space, batch.x(begin + i));
      z.col(i) << range.lower, range.upper;
      narrowed = true;
    }
    if (narrowed) evaluate();

    for (Index i = 0; i < count; ++i) {
      if (finite(i)) continue;
      fail("in row ", begin + i, ", x.theta ranges from ", z(0, i), " to ", z(1, i),
           " over the space, which leaves the custom family's domain: there it is NaN or infinite",
           family.self_concordance() ? ", or its self_concordance fails" : "",
           ". Choose a space that keeps x.theta inside family.domain");
    }
  }
  return mean;
}

}  // namespace anyglm
