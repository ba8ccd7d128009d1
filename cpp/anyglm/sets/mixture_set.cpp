#include "anyglm/sets/mixture_set.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/sets/extreme_means.hpp"
#include "anyglm/sets/lookahead_family.hpp"

namespace anyglm {
namespace {

// More rows than this do not wait for a question, so that memory stays flat when rows repeat.
constexpr std::size_t kMostWaitingRows = 4096;

SetSettings with_lookahead(SetSettings settings) {
  if (settings.family->is_custom()) {
    settings.family = std::make_shared<LookaheadFamily>(std::move(settings.family));
  }
  return settings;
}

}  // namespace

MixtureSet::MixtureSet(SetSettings settings, std::optional<double> prior_scale)
    : SublevelSet(with_lookahead(std::move(settings))),
      prior_scale_(prior_scale.value_or(space().radius() / std::sqrt(double(dim())))),
      log_inverse_delta_(-std::log(delta()) * (1 + 4 * kEpsilon)),
      posterior_(likelihood_, square(prior_scale_)) {
  check_positive("prior_scale", prior_scale_);
  family().require_self_concordance("MixtureSet");
  if (!family().whole_line()) {
    fail(
        "MixtureSet needs a family whose log_partition is finite on the whole line, because its "
        "prior is normal: use LikelihoodRatioSet");
  }
}

Index MixtureSet::rows_seen() const {
  return likelihood_.rows_seen() + Index(waiting_.size() - taken_) / (dim() + 2);
}

void MixtureSet::absorb(const Batch& batch) {
  if (gaussian()) return likelihood_.append(batch);
  if (family().is_custom()) extreme_means(family(), space(), batch);  // may refuse
  const std::size_t width = dim() + 2;
  if (waiting_.size() > kMostWaitingRows * width) drain();
  const std::size_t needed = waiting_.size() + batch.size() * width;
  if (needed > waiting_.capacity()) waiting_.reserve(std::max(needed, 2 * waiting_.capacity()));
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == 0) continue;
    waiting_.insert(waiting_.end(), batch.x(i).data(), batch.x(i).data() + dim());
    waiting_.push_back(batch.w(i));
    waiting_.push_back(batch.r(i));
  }
}

void MixtureSet::drain() {
  if (gaussian()) return;
  posterior_.settle();
  if (waiting_.empty()) return;
  const Index d = dim();
  const bool several = Index(waiting_.size()) > d + 2;
  if (several) likelihood_.reserve(Index(waiting_.size() - taken_) / (d + 2));
  while (taken_ < waiting_.size()) {
    const double* row = waiting_.data() + taken_;
    if (family().is_custom()) {
      const RowsView ahead(row, Index(waiting_.size() - taken_) / (d + 2), d + 2);
      static_cast<const LookaheadFamily&>(family()).foresee(ahead, posterior_.mean(),
                                                            likelihood_.rows_seen());
    }
    likelihood_.append({RowsView(row, 1, d), row + d + 1, row + d});
    taken_ += d + 2;
    posterior_.settle();
    if (several) poll_interrupt(d * d + 100);
  }
  waiting_.clear();
  taken_ = 0;
  if (!several) return;
  waiting_.shrink_to_fit();
  likelihood_.release_spare_room();
}

const Likelihood& MixtureSet::likelihood() {
  drain();
  return likelihood_;
}

Level MixtureSet::level() {
  drain();
  if (gaussian() && gaussian_rows_ != likelihood_.rows_seen()) {
    gaussian_bound_ = gaussian_mixture_bound(likelihood_, square(prior_scale_));
    gaussian_rows_ = likelihood_.rows_seen();
  }
  double bound = gaussian() ? gaussian_bound_ : posterior_.bound();
  const double error = 2 * kEpsilon * std::abs(bound);
  if (!gaussian()) bound = double(bound - likelihood_.offset());
  return {bound + log_inverse_delta_ + error, false};
}

void MixtureSet::archive(Archive& archive) {
  drain();
  SublevelSet::archive(archive);
  if (!gaussian()) posterior_.archive(archive);
}

}  // namespace anyglm
