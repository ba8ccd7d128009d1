#include "anyglm/sets/mixture_set.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/sets/extreme_means.hpp"
#include "anyglm/sets/lookahead_family.hpp"

namespace anyglm {
namespace {

SetSettings with_lookahead(SetSettings settings) {
  if (settings.family->is_custom()) {
    settings.family = std::make_shared<LookaheadFamily>(std::move(settings.family));
  }
  return settings;
}

double log_inverse(double delta) { return -std::log(delta) * (1 + 4 * kEpsilon); }

}  // namespace

MixtureSet::MixtureSet(SetSettings settings, std::optional<double> prior_scale)
    : SublevelSet(with_lookahead(std::move(settings))),
      prior_scale_(prior_scale.value_or(space().radius() / std::sqrt(double(dim())))),
      log_inverse_delta_(log_inverse(delta())),
      prior_(std::make_unique<IsotropicPrior>(square(prior_scale_))),
      posterior_(likelihood_, *prior_),
      waiting_(dim()) {
  check_positive("prior_scale", prior_scale_);
  family().require_self_concordance("MixtureSet");
  if (!family().whole_line()) {
    fail(
        "MixtureSet needs a family whose log_partition is finite on the whole line, because its "
        "prior is normal: use LikelihoodRatioSet");
  }
}

MixtureSet::MixtureSet(SetSettings settings, std::unique_ptr<const Prior> prior, Likelihood rows)
    : SublevelSet(std::move(settings)),
      prior_scale_(std::sqrt(prior->variance())),
      log_inverse_delta_(log_inverse(delta())),
      prior_(std::move(prior)),
      posterior_(likelihood_ = std::move(rows), *prior_),
      waiting_(dim()) {}

Index MixtureSet::rows_seen() const { return likelihood_.rows_seen() + waiting_.size(); }

void MixtureSet::absorb(const Batch& batch) {
  if (gaussian()) return likelihood_.append(batch);
  if (family().is_custom()) extreme_means(family(), space(), batch);  // may refuse
  if (waiting_.is_long()) drain();
  if (waiting_.size() > 0 || batch.size() == 1) return waiting_.push(batch);

  // The rows before a fit from scratch need not wait, which saves a copy of most of a large batch.
  Index total = likelihood_.rows_seen(), head = batch.size();
  for (Index i = 0; i < batch.size(); ++i) total += batch.w(i) > 0;
  const Index fit_at = posterior_.last_certain_fit(total);
  if (fit_at <= likelihood_.rows_seen()) return waiting_.push(batch);
  while (total > fit_at) total -= batch.w(--head) > 0;
  waiting_.push(batch.rows(head, batch.size() - head));
  try {
    likelihood_.append(batch.rows(0, head));
  } catch (...) {
    waiting_.pop(waiting_.size());
    throw;
  }
}

// Wherever this is interrupted, it can start again, even after more rows have come.
void MixtureSet::drain() {
  if (gaussian()) return;
  const Index total = rows_seen();
  for (;;) {
    posterior_.follow_last_row();
    const Index fit_at = posterior_.last_certain_fit(total);
    if (fit_at == 0 && waiting_.size() == 0) return;
    const Index count = fit_at > 0 ? fit_at - likelihood_.rows_seen() : 1;
    if (count > 0) {
      waiting_.poll_between_rows();
      const Batch rows = waiting_.rows();
      if (fit_at == 0 && family().is_custom())
        static_cast<const LookaheadFamily&>(family()).foresee(rows, posterior_.mean(), likelihood_);
      likelihood_.append(rows.rows(0, count));
      waiting_.pop(count);
    }
    if (fit_at > 0) posterior_.fit_from_scratch();
  }
}

const Likelihood& MixtureSet::likelihood() {
  drain();
  return likelihood_;
}

Level MixtureSet::level() {
  drain();
  if (gaussian() && gaussian_rows_ != likelihood_.rows_seen()) {
    gaussian_bound_ = prior_->gaussian_bound(likelihood_);
    gaussian_rows_ = likelihood_.rows_seen();
  }
  double bound = gaussian() ? gaussian_bound_ : posterior_.bound();
  const double error = 2 * kEpsilon * std::abs(bound);
  if (!gaussian()) bound = double(bound - likelihood_.offset() + likelihood_.offset_error());
  return {bound + log_inverse_delta_ + error, false};
}

void MixtureSet::archive(Archive& archive) {
  drain();
  SublevelSet::archive(archive);
  if (!gaussian()) posterior_.archive(archive);
}

}  // namespace anyglm
