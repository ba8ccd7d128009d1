#include "anyglm/lazy/cubic_model.hpp"

#include "anyglm/common/rounding.hpp"
#include "anyglm/lazy/cubic_factors.hpp"
#include "anyglm/lazy/tuning.hpp"

namespace anyglm {

CubicModel::CubicModel(const Likelihood& likelihood)
    : likelihood_(likelihood),
      centre_(likelihood.dim(), Order::kGradient),
      newest_(likelihood.dim(), Order::kGradient) {}

double CubicModel::pass_cost(Index rows) const {
  namespace guess = tuning::cubic;
  return double(rows) * (guess::kPassPerRow + guess::kPassPerEntry * double(likelihood_.dim()));
}

bool CubicModel::has_even_part() const { return likelihood_.family().term()->skew(0.5) != 1; }

double CubicModel::sum_count(bool with_fourth) const {
  const Index dim = likelihood_.dim();
  return MomentSums::third_size(dim) +
         (with_fourth ? (1 + has_even_part()) * MomentSums::fourth_size(dim) : 0);
}

double CubicModel::reading_cost(bool with_fourth) const {
  namespace guess = tuning::cubic;
  return guess::kReading + guess::kReadingPerSum * sum_count(with_fourth);
}

double CubicModel::row_cost(bool with_fourth) const {
  namespace guess = tuning::cubic;
  return guess::kRow + guess::kRowPerSum * sum_count(with_fourth);
}

bool CubicModel::fourth_pays() const {
  return likelihood_.dim() <= tuning::cubic::kMostDimWithFourth &&
         reading_cost(true) < pass_cost(likelihood_.rows_stored());
}

bool CubicModel::may_pay() const {
  return likelihood_.has_rough_pass() && likelihood_.dim() <= tuning::cubic::kMostDim &&
         reading_cost(false) < pass_cost(likelihood_.rows_stored());
}

bool CubicModel::spend(double cost) {
  if (credit_ < cost) return false;
  credit_ -= cost;
  return true;
}

bool CubicModel::read(const Vector& theta, const Vector& anchor, double distance, Reading& out) {
  y_ = theta - anchor;
  if (!may_pay() || !(likelihood_.largest_change(y_) < tuning::cubic::kUsefulRho)) return false;
  credit_ += pass_cost(likelihood_.rows_stored());
  return prepare(anchor) && evaluate(theta, distance, out);
}

bool CubicModel::prepare(const Vector& anchor) {
  const Index rows = likelihood_.rows_stored();
  whole_ = whole_ && likelihood_.can_resume(centre_);
  if (whole_ && rows - centre_.rows < tuning::cubic::kRowsAtOnce) return true;
  if (likelihood_.has_heavy_rows()) return false;
  const bool with_fourth = fourth_pays();
  const double price = (built_rows_ ? 1 : tuning::cubic::kFirstPrice) * row_cost(with_fourth);
  if ((!whole_ || wants_new_centre(anchor)) && spend(double(rows) * price)) {
    whole_ = false;
    with_fourth_ = with_fourth;
    even_.reset();
    skewed_.emplace(likelihood_.dim(), true, with_fourth);
    if (with_fourth && has_even_part()) even_.emplace(likelihood_.dim(), false, true);
    centre_ = Expansion<kAnyDim>(likelihood_.dim());
    centre_.move_to(anchor);
    summed_.forget_rows();
    curvature_ = 0;
    built_rows_ = rows;
    take_in_rows();
  } else if (whole_ && spend(double(rows - centre_.rows) * row_cost(with_fourth_))) {
    take_in_rows();
  }
  return whole_ && double(rows - centre_.rows) < tuning::cubic::kMostUnsummed * double(rows);
}

bool CubicModel::wants_new_centre(const Vector& anchor) {
  namespace guess = tuning::cubic;
  if (double(likelihood_.rows_stored()) < guess::kLeastGrowth * double(built_rows_)) return false;
  y_ = anchor - centre_.theta;
  bent_.noalias() = centre_.hessian * y_;
  return y_.dot(bent_) > guess::kDriftPerDim * double(y_.size()) || with_fourth_ != fourth_pays();
}

void CubicModel::take_in_rows() {
  whole_ = false;
  likelihood_.catch_up(centre_);
  const Term& term = *likelihood_.family().term();
  const double shift = likelihood_.family().mapping().shift;
  likelihood_.for_each_row(
      [&](const Vector& x, double w) {
        double mean, slope;
        term.evaluate(x.dot(centre_.theta) + shift, nullptr, &mean, &slope);
        const double weight = w * slope, skew = term.skew(mean);
        skewed_->add(x, weight * skew, weight * square(skew));
        if (even_) even_->add(x, 0, weight * (1 - square(skew)));
        curvature_ += weight;
      },
      &summed_);
  skewed_->flush();
  if (even_) even_->flush();
  whole_ = centre_.finite();
}

bool CubicModel::evaluate(const Vector& theta, double distance, Reading& out) {
  y_ = theta - centre_.theta;
  const double rho = likelihood_.largest_change(y_) * (1 + margin::kAnyDot);
  if (!(rho < cubic::kLongestStep)) return false;
  bent_.noalias() = centre_.hessian * y_;
  skewed_->third(y_, twisted_);
  const double first = centre_.gradient.dot(y_), second = y_.dot(bent_), third = y_.dot(twisted_);

  // Every |x_s.y| and its rounding scale with a = sum_j |y_j| scale_j, and so an error of each of
  // the sums, relative to `curvature_`, is one of the gradient in units of the columns' scales. The
  // Hessian's error covers that of a weight, which comes from its predictor.
  const Vector& scales = likelihood_.column_scales();
  const double a = scales.dot(y_.cwiseAbs());
  const double sum_error =
      4 * (centre_.hessian_error + skewed_->rounding()) * curvature_ + margin::kLostTerms;
  const double gradient_error = 2 * centre_.gradient_error +
                                margin::dot(y_.size()) * centre_.activity +
                                sum_error * square(1 + a);
  const double even = even_ ? even_->fourth(*skewed_) : 0;
  const double skewed = with_fourth_ ? skewed_->fourth(*skewed_) : 0;
  const auto remainder = [&](cubic::Factors factors) {
    if (with_fourth_)
      return factors.even * even + factors.skewed * skewed + sum_error * square(square(a));
    return std::max(factors.even, factors.skewed) * square(rho) * (second + sum_error * square(a));
  };

  newest_.theta = theta;
  likelihood_.sum_rows_after(centre_, newest_);
  const double error = 2 * centre_.loss_error + gradient_error * a + newest_.loss_error +
                       kEpsilon * std::abs(newest_.loss);
  const double base = centre_.loss + newest_.loss + first;
  const double taylor = base + second / 2 + third / 6;
  out.loss = taylor + (2 * skewed - even) / 48;
  out.ceiling = taylor + remainder(cubic::value_factors(rho)) + error;

  // The plane touches at t y, where rho is at most 2, and is then followed out to y.
  out.slope_is_gradient = rho <= cubic::kLongestPlaneStep;
  const double t = out.slope_is_gradient ? 1 : cubic::kLongestPlaneStep / rho, t2 = t * t;
  out.slope = centre_.gradient + newest_.gradient + t * bent_ + t2 / 2 * twisted_;
  if (!out.slope_is_gradient) out.gradient = out.slope + (1 - t) * bent_ + (1 - t2) / 2 * twisted_;
  out.floor = base + (t - t2 / 2) * second + t2 * (0.5 - t / 3) * third -
              t2 * t2 * remainder(cubic::plane_factors(t * rho)) - 2 * error -
              (gradient_error + 2 * newest_.gradient_error) * scales.sum() * distance;
  return std::isfinite(out.floor + out.ceiling + out.slope.squaredNorm());
}

}  // namespace anyglm
