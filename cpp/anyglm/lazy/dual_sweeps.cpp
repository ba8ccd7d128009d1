#include "anyglm/lazy/dual_sweeps.hpp"

#include <numeric>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"
#include "anyglm/lazy/tuning.hpp"
#include "anyglm/linalg/shifted_system.hpp"

namespace anyglm {
namespace {

// Near the root of logit(p) + q p = b, from Lambert's function for the nearer tail.
double guess_probability(double b, double q) {
  if (b > q / 2) return 1 - guess_probability(q - b, q);
  const double t = b + std::log(q), s = t > 20 ? t : std::log1p(std::exp(t));
  const double odds = s * (1 - std::log1p(s) / (2 + s)) / q;
  return std::clamp(odds, 1e-12, 0.5);
}

double newton_step(double p, double logit, double b, double q) {
  return (b - logit - q * p) / (q + 1 / (p * (1 - p)));
}

}  // namespace

DualSweeps::DualSweeps(const Likelihood& likelihood, const Space& space)
    : likelihood_(likelihood), space_(space), point_(space.dim(), Order::kGradient) {}

bool DualSweeps::suits(double length, double upper) const {
  namespace guess = tuning::dual;
  return space_.radius() * likelihood_.largest_norm() >= guess::kFromReach &&
         upper >= guess::kLeastBound * space_.radius() * length && !space_.has_faces() &&
         space_.dim() >= guess::kFromDim && is_bernoulli(likelihood_.family()) &&
         likelihood_.exact_rows() &&
         likelihood_.rows_stored() * space_.dim() <= guess::kMostEntries;
}

void DualSweeps::copy_rows() {
  if (rows_seen_ == likelihood_.rows_seen()) return;
  const RowStore& store = *likelihood_.exact_rows();
  const Index count = store.size(), dim = store.dim();
  // Rows that merged have moved.
  const bool appended = likelihood_.rows_seen() - rows_seen_ == count - Index(rows_.size());
  const Index kept = appended && rows_seen_ >= 0 ? Index(rows_.size()) : 0;
  rows_seen_ = -1;
  features_.resize(count * dim);
  rows_.resize(count);
  order_.resize(count);
  std::iota(order_.begin(), order_.end(), 0);
  if (kept == 0) total_size_ = 0;
  Vector x(dim);
  for (Index i = kept; i < count; ++i) {
    store.read(i, x);
    std::copy_n(x.data(), dim, &features_[i * dim]);
    rows_[i] = {store.w(i), store.r(i), x.squaredNorm() + margin::kLostTerms};
    total_size_ += rows_[i].w * std::sqrt(rows_[i].squared_norm);
  }
  rows_seen_ = likelihood_.rows_seen();
}

// Arms share the room for multipliers; one whose place was taken starts again.
DualSweeps::Search& DualSweeps::search_for(Index arm, const VectorView& x) {
  namespace guess = tuning::dual;
  const std::size_t places = guess::kMostMultipliers / (rows_.size() + x.size());
  searches_.resize(std::min(places, std::max(searches_.size(), std::size_t(arm) + 1)));
  Search& search = searches_[arm % places];
  if (search.climb == climb_ && search.arm == arm) return search;
  search.climb = -1;
  search.rows.assign(rows_.size(), {});
  search.v = x;
  search.moved = x.norm(), search.updates = 0, search.sweeps = 0;
  search.lam = usual_lam_ * search.moved / likelihood_.largest_norm();
  search.rate = guess::kFirstRate, search.last_excess = 0;
  search.climb = climb_, search.arm = arm;
  return search;
}

// Returns the bound. ||v|| is replaced by the parabola that touches it at the start of the sweep.
double DualSweeps::sweep(Search& search, double level) {
  namespace guess = tuning::dual;
  const Index dim = space_.dim();
  const double radius = space_.radius(), stretch = radius / search.v.norm(), lam = search.lam;
  double entropy = 0, loss = 0, exposure = 0;
  for (std::size_t k = 0; k < order_.size(); ++k) {
    std::swap(order_[k], order_[k + ((random_.bits() >> 32) * (order_.size() - k) >> 32)]);
    const Row& row = rows_[order_[k]];
    Multiplier& at = search.rows[order_[k]];
    const double* x = &features_[order_[k] * dim];
    const double z = stretch * short_dot(x, search.v.data(), dim);
    // p solves logit(p) = z - give (the change of its force), and so logit(p) + q p = b.
    const double give = stretch * row.squared_norm / guess::kOverstep;
    const double q = give * lam * row.w, b = z + give * (at.force + lam * row.r);
    double force = 0;
    if ((row.r == 0 && b < -guess::kFlatBeyond) || (row.r == row.w && b - q > guess::kFlatBeyond)) {
      at.p = 0;  // marks it as flat; the row adds nothing
    } else {
      const auto is_short = [](double step, double p) {
        return std::abs(step) < 0.5 * std::min(p, 1 - p);
      };
      double p = at.p, step = p > 0 ? newton_step(p, at.logit, b, q) : 1;
      if (!is_short(step, p)) {
        p = guess_probability(b, q);
        step = newton_step(p, std::log(p / (1 - p)), b, q);
      }
      p = std::clamp(p + step, std::max(p / 4, 1e-12), std::min((p + 3) / 4, 1 - 1e-12));
      const double log_p = std::log(p), log_rest = std::log(1 - p);
      at.p = p, at.logit = log_p - log_rest;
      entropy -= row.w * (p * log_p + (1 - p) * log_rest);
      // Where p is held off 0 or 1, its logit says too little.
      const double predictor = std::min(p, 1 - p) < 1e-6 ? b - q * p : at.logit;
      const double softplus = p < 0.5 ? -log_rest : predictor - log_p;
      loss += row.w * softplus - row.r * predictor;
      exposure += row.w;
      force = lam * (row.w * p - row.r);
    }
    if (force == at.force) continue;
    search.v -= (force - at.force) * VectorView(x, dim);
    search.moved += std::abs(force - at.force) * std::sqrt(row.squared_norm);
    search.updates += 1;
    at.force = force;
  }
  poll_interrupt(Index(features_.size()) + 100 * Index(rows_.size()));

  // Each update rounds v twice and the change of a force once; each force is rounded three times.
  const double v_error = 2 * kEpsilon * (search.updates * search.moved + lam * total_size_);
  const double slack =
      level - entropy + kEpsilon * (std::abs(level) + double(rows_.size() + 8) * exposure);
  const double bound = lam * slack + radius * (search.v.norm() + margin::kLostLength + v_error);

  const double excess = std::log(std::clamp(loss / level, 0.25, 4.0));
  if (excess * search.last_excess < 0)
    search.rate = std::max(guess::kLeastRate, guess::kRateAfterTurn * search.rate);
  search.last_excess = excess;
  search.lam *= std::exp(search.rate * excess);
  ++search.sweeps;
  return bound + margin::kAnyDot * (lam * std::abs(slack) + std::abs(bound));
}

// Newton's method on the segment from the inner point, aiming to end just inside the set.
void DualSweeps::raise(const Search& search, const VectorView& x, const Sublevel<kAnyDim>& set,
                       Bracket& value) {
  const Vector arm = x, way = space_.radius() / search.v.norm() * search.v - set.inner;
  double share = 1;
  for (int passes = 0; passes < tuning::dual::kMostPasses && share > 0; ++passes) {
    point_.move_to(set.inner + share * way);
    space_.pull_inside(point_.theta);
    likelihood_.catch_up(point_);
    if (!point_.finite()) return;
    const double loss = point_.loss_bracket().upper, safe = set.safe_share(loss);
    if (safe >= 0) value.raise(set.reach(arm, point_.theta, safe));
    if (!(safe >= 0 && safe < 1)) return;
    if ((1 - safe) * arm.dot(way) < value.width() / 4) return;
    share -= tuning::dual::kAimInside * (loss - set.level.lower) / point_.gradient.dot(way);
  }
}

bool DualSweeps::refine(Index arm, const VectorView& x, const Sublevel<kAnyDim>& set, double enough,
                        Bracket& value, double& estimate) {
  namespace guess = tuning::dual;
  copy_rows();
  Search& search = search_for(arm, x);
  point_.move_to(set.inner);
  const double least = guess::kLeastOutward * x.norm();
  const int until = search.sweeps + std::max(guess::kFirstSweeps, search.sweeps / 2);
  while (search.sweeps < until && value.upper >= enough) {
    if (!(search.v.norm() > least && search.lam > 0 && search.lam < kInfinity)) return false;
    value.cap(sweep(search, set.level.upper));
  }
  if (!search.v.allFinite()) return false;
  if (value.upper >= enough && search.sweeps > guess::kFirstSweeps) {
    raise(search, x, set, value);
    const double lam = search.lam * likelihood_.largest_norm() / x.norm();
    usual_lam_ *= std::pow(std::clamp(lam / usual_lam_, 0.1, 10.0), 0.1);
    usual_lam_ = std::clamp(usual_lam_, 1e-6, 1e3);
  }
  estimate = value.upper - guess::kGuessInside * value.width();
  return search.sweeps < guess::kMostSweeps;
}

}  // namespace anyglm
