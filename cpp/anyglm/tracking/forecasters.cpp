#include "anyglm/tracking/forecasters.hpp"

namespace anyglm {
namespace {

// No guarantee rests on these. Fit k forgets the share 1 / kSteps each time that kRatio^k rows for
// each coefficient have come, so it remembers about kSteps times that many.
constexpr double kSteps = 8;
constexpr Index kRatio = 4;
// After t rows, every weight gains kRevival / (t + 10), so that none is ever out of the running.
constexpr double kRevival = 0.002;
// A fit that is slower than the leader, and has less than kOutrun of its weight, starts again from
// it with kFreshStart of its weight.
constexpr double kOutrun = 1e-5, kFreshStart = 1e-3;
// A change is suspected while the policy's own fit has less weight than kSuspect, and the parameter
// is taken to be moving below kMoving.
constexpr double kSuspect = 0.4, kMoving = 0.01;

}  // namespace

Forecasters::Forecasters(Index dim) : dim_(dim), weights_(Weights::Constant(0.5 / kFits)) {
  weights_[kOwn] = 0.5;
}

int Forecasters::leader() const {
  int best = kOwn;
  for (int k = kFits - 1; k >= 0; --k) best = weights_[k] > weights_[best] ? k : best;
  return best;
}

// Under steady drift a fit lags by its memory, and the next one by kRatio times as much. Their
// difference therefore shows the lag, which is then taken out.
Approximation* Forecasters::guess(Index action) {
  if (Approximation* earlier = recheck_.guess(action, rows_since_start_)) return earlier;
  const int best = leader();
  if (best == kOwn || action >= Index(fits_.size()) || !fits_[action][best]) return nullptr;
  Fits& fits = fits_[action];
  const bool lags = weights_[kOwn] < kMoving && best + 1 < kFits && fits[best + 1];
  return &fits[best]->ahead_of(lags ? &*fits[best + 1] : nullptr, 1.0 / (kRatio - 1));
}

Forecasters::Foretold Forecasters::foretell(SetBeliefs& known, Index action, const Batch& row) {
  if (action >= Index(fits_.capacity())) fits_.reserve(2 * action + 1);
  const Family& family = known.set().family();
  RunningFit& own = known.running_fit();
  const VectorView x = row.x(0);
  const double w = row.w(0), r = row.r(0);
  constexpr Index kRowsForAVariance = 20;
  const Index sure_from = family.known_dispersion() ? 1 : dim_ + kRowsForAVariance;
  const Noise noise = {own.dispersion(), known.set().rows_seen() < sure_from};
  const Forecast unchanged = forecast(family, noise, x.dot(own.mean()), own.variance(x), w, r);
  const double least_loss = unchanged.least * (family.known_dispersion() ? 1 : noise.variance);

  Weights losses = Weights::Constant(unchanged.loss);
  for (int k = 0; k < kFits && action < Index(fits_.size()); ++k) {
    if (auto& fit = fits_[action][k]) losses[k] = fit->foretell(family, noise, x, w, r).loss;
  }
  const double least = losses.minCoeff();
  next_weights_ = weights_;
  if (!(least < kInfinity)) return {kInfinity, least_loss};
  for (int k = 0; k <= kFits; ++k) next_weights_[k] *= std::exp(least - losses[k]);
  const double log_mean = std::log(next_weights_.sum() / weights_.sum());
  next_weights_ /= next_weights_.sum();
  const double error = 16 * kEpsilon * (1 + std::abs(least) + std::abs(log_mean));
  return {least - log_mean + error, least_loss};
}

void Forecasters::learn(Index action) {
  if (action >= Index(fits_.size())) fits_.resize(action + 1);
  for (auto& fit : fits_[action]) {
    if (fit) fit->learn();
  }
  weights_ = next_weights_ + kRevival / double(10 + rows_since_start_++);
  recheck_.count(rows_since_start_);
  for (Index& rows : waited_) ++rows;
}

bool Forecasters::is_due() const {
  return waited_[0] >= dim_ * std::max<Index>(1, Index(fits_.size()));
}

void Forecasters::forget(std::vector<Offer::Part>& parts) {
  for (Offer::Part& part : parts) part.known->running_fit().mean();  // only this can be interrupted
  if (weights_[kOwn] < kSuspect && !recheck_.is_on(rows_since_start_)) {
    recheck_.begin(parts, rows_since_start_);
  }
  const int best = leader();
  Index step = waited_[0];
  for (int k = 0; k < kFits; ++k, step *= kRatio) {
    const bool restarts = k > best && weights_[k] < kOutrun * weights_[best];
    const bool forgets = waited_[k] >= step;
    for (std::size_t action = 0; (restarts || forgets) && action < fits_.size(); ++action) {
      RunningFit& own = parts[action].known->running_fit();
      std::optional<ForgettingFit>& fit = fits_[action][k];
      if (restarts) fit = fits_[action][best];
      if (!forgets) continue;
      if (!fit) fit.emplace(own.mean(), own.covariance());
      if (!fit->forget(1 - 1 / kSteps, own)) fit.reset();
    }
    if (restarts) weights_[k] = kFreshStart * weights_[best];
    if (forgets) waited_[k] = 0;
  }
}

void Forecasters::archive(Archive& archive, Index actions) {
  archive.field("weights", weights_);
  if (!(weights_ > 0 && weights_ <= 2).all()) Archive::damaged("weights");
  archive.field("rows_since_start", rows_since_start_);
  recheck_.archive(archive, dim_, actions);
  Index count = Index(fits_.size());
  archive.field("fitted_actions", count);
  if (count > actions) Archive::damaged("fitted_actions");
  fits_.resize(count);
  for (int k = 0; k < kFits; ++k) {
    archive.field("waited." + std::to_string(k), waited_[k]);
    for (Index action = 0; action < count; ++action) {
      const std::string name = "fit." + std::to_string(action) + "." + std::to_string(k);
      std::optional<ForgettingFit>& fit = fits_[action][k];
      if (archive.reading() && archive.has(name + ".mean")) {
        fit.emplace(Vector(dim_), Matrix(dim_, dim_));
      }
      if (fit) fit->archive(archive, name);
    }
  }
}

}  // namespace anyglm
