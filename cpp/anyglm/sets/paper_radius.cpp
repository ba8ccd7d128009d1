#include "anyglm/sets/paper_radius.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/families/scalar_formulas.hpp"
#include "anyglm/sets/extreme_means.hpp"

namespace anyglm {
namespace {

double log_add(double a, double b) {
  return a == -kInfinity ? b : std::max(a, b) + softplus(-std::abs(a - b));
}

// mu is increasing, so |w mu - r| is largest at an end of the predictor's range.
double largest_residual(double w, double r, double low_mean, double high_mean) {
  return std::max(std::abs(w * low_mean - r), std::abs(w * high_mean - r));
}

}  // namespace

PaperRadius::PaperRadius(const ConfidenceSet& set, Lipschitz lipschitz, Formula formula)
    : set_(set),
      lipschitz_(lipschitz),
      formula_(std::move(formula)),
      log_inverse_delta_(-std::log(set.delta())) {
  if (lipschitz == Lipschitz::kPaper && !is_bernoulli(set.family())) {
    fail("lipschitz='paper' holds for the Bernoulli family only, not ", set.family().name(),
         ": use lipschitz='data'");
  }
}

void PaperRadius::append(const Batch& batch, Likelihood& likelihood) {
  Totals totals = totals_;
  for (Index i = 0; i < batch.size(); ++i) {
    totals.rows += batch.w(i) > 0;
    totals.exposure += batch.w(i);
  }
  if (lipschitz_ == Lipschitz::kPaper) {
    add_paper_terms(batch, totals);
  } else if (set_.family().is_custom()) {
    add_custom_terms(batch, totals);
  } else {
    add_data_terms(batch, totals);
  }
  likelihood.append(batch);
  totals_ = totals;
}

void PaperRadius::add_paper_terms(const Batch& batch, Totals& totals) const {
  // A row's gradient is at most w ||x||, so the bound has room for rows normalised in float32.
  const double factor = 1 + set_.space().radius() / 2, limit = std::min(factor, 1 + 1e-6);
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == 0 || batch.entries(i).squaredNorm() <= square(limit)) continue;
    fail("lipschitz='paper' needs ||x|| <= 1, but row ", i, " has norm ", batch.x(i).norm(),
         ": use lipschitz='data'");
  }
  totals.lipschitz = factor * totals.exposure;
}

void PaperRadius::add_data_terms(const Batch& batch, Totals& totals) const {
  const Family& family = set_.family();
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == 0) continue;
    const auto [w, r] = family.term_row(batch.w(i), batch.r(i));
    const double norm = batch.entries(i).norm();
    const Term::MeanRange mean =
        family.term()->mean_range(family.mapping().shift, set_.space().radius() * norm);
    if (mean.overflows) {
      totals.log_huge = log_add(totals.log_huge, std::log(norm * w) + mean.high);
    } else {
      totals.lipschitz += norm * largest_residual(w, r, mean.low, mean.high) / family.dispersion();
    }
  }
}

void PaperRadius::add_custom_terms(const Batch& batch, Totals& totals) const {
  const Family& family = set_.family();
  const Matrix mean = extreme_means(family, set_.space(), batch);
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == 0) continue;
    totals.lipschitz += batch.entries(i).norm() / family.dispersion() *
                        largest_residual(batch.w(i), batch.r(i), mean(0, i), mean(1, i));
  }
  if (!std::isfinite(totals.lipschitz))
    fail("the custom family's mean is too large over this space");
}

double PaperRadius::log_lipschitz() const {
  return log_add(totals_.log_huge,
                 std::log(totals_.lipschitz * (1 + kEpsilon * double(totals_.rows + 64))));
}

double PaperRadius::squared() {
  if (cached_rows_ == totals_.rows) return cached_;
  const double radius = set_.space().radius(), dim = double(set_.dim());
  if (formula_) {
    const double value =
        formula_(totals_.rows, totals_.exposure, set_.dim(), radius, set_.delta(), log_lipschitz());
    if (!(value > 0 && value <= kMaxMagnitude)) {
      fail("squared_radius must return a positive, finite number, but gave ", value,
           " at n = ", totals_.rows);
    }
    cached_ = value;
  } else {
    const double log_ratio = std::log(2 * radius / dim) + log_lipschitz();  // of 2 S Lip to d
    cached_ = (log_inverse_delta_ + dim * (log_ratio >= 0 ? 1 + log_ratio : std::exp(log_ratio))) *
              (1 + 64 * kEpsilon);
  }
  cached_rows_ = totals_.rows;
  return cached_;
}

void PaperRadius::archive(Archive& archive) {
  archive.field("radius.rows", totals_.rows);
  archive.field("radius.exposure", totals_.exposure);
  archive.field("radius.lipschitz", totals_.lipschitz);
  archive.field("radius.log_huge", totals_.log_huge);
  if (!(totals_.lipschitz >= 0 && totals_.lipschitz + totals_.log_huge < kInfinity)) {
    Archive::damaged("radius.lipschitz");
  }
  cached_rows_ = -1;
}

}  // namespace anyglm
