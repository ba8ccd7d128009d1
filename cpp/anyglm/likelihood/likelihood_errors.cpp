// Bounds on the rounding errors of the passes, and of the ways in which rows are stored.
#include "anyglm/common/rounding.hpp"
#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/likelihood/pass_rounding.hpp"

namespace anyglm {

// At least |z| for every row, and the sum of the absolute values that went into it.
double Likelihood::predictor_reach(const double* theta) const {
  double reach = std::abs(light_.shift());
  for (Index j = 0; j < dim(); ++j) reach += column_scales_[j] * std::abs(theta[j]);
  return reach;
}

// What a relative change of epsilon in every stored w and r, and in the shift, can do to the loss:
// w m(z) is the row's loss plus r z, and the loss of the heavy rows is partly in the offset.
double Likelihood::mapping_error(const kernel::Sums& sums, double reach) const {
  return kEpsilon * (sums.magnitude + std::abs(double(offset_)) + 2 * reach * mapped_responses_);
}

// A computed predictor is off by at most `shift`. The gradient is then exactly a tangent's slope at
// the shifted predictor, which bounds a convex loss from below as well as the true one does, so the
// shift enters only the loss's error and, through R, the Hessian's.
void Likelihood::bound_errors(const ExpansionRef& ref) const {
  Tally& tally = *ref.tally;
  const Index d = dim();
  const double* theta = ref.point.theta;
  const double reach = predictor_reach(theta);
  const double shift = kEpsilon * double(longest_row() + 1) / 2 * reach;
  const bool gaussian = family_->is_quadratic();
  const double relative = kEpsilon * (kFormulaError + chain_within(tally.rows) + tally.additions +
                                      (gaussian ? 0 : double(roundings_)));
  if (tally.heavy_rows > 0 && ref.point.gradient) {
    const auto sizes = VectorView(ref.point.gradient, d).array().abs();
    tally.heavy_rounding +=
        kEpsilon * 2 * (sizes / (column_scales_.array() + margin::kNotZero)).maxCoeff();
  }
  tally.loss_error = relative * tally.magnitude + shift * tally.activity + margin::kLostTerms;
  tally.gradient_error = relative * tally.activity + tally.heavy_rounding;
  tally.hessian_error = double(d) * (relative + kEpsilon * chain_within(tally.heavy_rows) +
                                     (std::isfinite(concordance_) ? concordance_ * shift : 0));
  if (is_sparse()) {
    tally.gradient_error += kEpsilon * chain_of_sparse(kernel::kTileRows) * tally.activity;
    tally.hessian_error += double(d) * kEpsilon * chain_of_sparse(tally.rows + tally.heavy_rows);
  }
  if (!family_->is_canonical()) {  // rounded once when stored, and again by each merge that rounds
    const double times = double(roundings_ + 1);
    tally.loss_error += times * mapping_error(tally, reach);
    tally.gradient_error += times * kEpsilon * (tally.activity + 2 * mapped_responses_);
    return;
  }
  if (roundings_ == 0) return;
  if (!gaussian) {  // merged totals are rounded, which tilts the loss
    tally.loss_error += kEpsilon * double(roundings_) * (reach + 1) * merged_size_;
    tally.gradient_error += kEpsilon * double(roundings_) * merged_size_ * (tally.heavy_rows > 0);
    return;
  }
  const double backward = fold_backward_error();
  tally.loss_error += fold_error(theta, tally.loss);
  tally.gradient_error += backward * std::sqrt(2 * tally.loss / family_->dispersion());
  tally.hessian_error += 2 * double(d) * backward;
}

// A predictor has dim + 1 roundings, and its factors one each; the rest of the 8 is for the growth
// of the derivative across that error. The range keeps every factor far inside single precision, so
// that underflow and the floor of the exponential stay below kLostSingle.
double Likelihood::rough_error(const kernel::Sums& sums, double size, double distance) const {
  constexpr double kRange = 1e8, kMostShift = 0.01;
  const double reach = largest_norm_ * size + std::abs(light_.shift());
  const double shift = kernel::kRoughUnit * (1.02 * double(dim()) + 8) * reach;
  if (!has_rough_pass() || !(shift < kMostShift && std::max(largest_norm_, size) < kRange))
    return kInfinity;
  return kernel::kRoughError * (sums.magnitude + sums.activity * largest_norm_ * distance) +
         shift * sums.activity +
         margin::kLostSingle * (exposure_ + sums.activity + double(rows_seen_)) * (1 + distance);
}

// Each QR step is exact for columns changed by a small multiple of epsilon times their norm. In
// extended precision, most of what is left is the rounding of each factor, and of y, to doubles.
double Likelihood::fold_backward_error() const {
  const double folds = double(roundings_), arithmetic = folds * (kFormulaError + double(dim()));
  if (!folded_precisely_ || !is_wide_) return kEpsilon * arithmetic;
  return kEpsilon * (folds + 1) / 2 + kWideEpsilon * arithmetic;
}

// Each term is right to a few roundings of its own size and its exposure, and so is each addition.
double Likelihood::offset_error() const {
  const Index terms = family_->is_quadratic() ? rows_seen_ : heavy_.size();
  const double size = std::abs(double(offset_)) + (family_->is_quadratic() ? 0 : 2 * exposure_);
  return terms == 0 ? 0 : (is_wide_ ? kWideEpsilon : kEpsilon) * double(terms + 64) * size;
}

double Likelihood::fold_error(const double* extent, double loss) const {
  const Index d = dim();
  double drift = gaussian_norms_[d];
  for (Index j = 0; j < d; ++j) drift += gaussian_norms_[j] * std::abs(extent[j]);
  drift *= fold_backward_error() / std::sqrt(family_->dispersion());
  return drift > 0 ? drift * (std::sqrt(2 * std::abs(loss)) + drift) : 0;
}

}  // namespace anyglm
