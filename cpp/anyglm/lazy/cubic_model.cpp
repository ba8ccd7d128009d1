#include "anyglm/lazy/cubic_model.hpp"

#include "anyglm/common/rounding.hpp"
#include "anyglm/lazy/cubic_factors.hpp"
#include "anyglm/lazy/tuning.hpp"
#include "anyglm/linalg/multiply.hpp"

namespace anyglm {

CubicModel::CubicModel(const Likelihood& likelihood)
    : likelihood_(likelihood),
      centre_(likelihood.dim(), Order::kGradient),
      newest_(centre_),
      long_centre_(centre_),
      long_here_(centre_),
      summed_centre_(centre_) {}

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

bool CubicModel::read(const Vector& theta, const OuterEllipsoid<kAnyDim>& outer, Reading& out) {
  namespace guess = tuning::cubic;
  if (!may_pay()) return false;
  y_ = theta - outer.anchor().theta;
  const bool all_in_reach = likelihood_.largest_change(y_) < guess::kUsefulRho;
  if (!all_in_reach) {
    if (pass_cost(likelihood_.rows_stored()) <
        guess::kLeaveOutFromSaving * reading_cost(fourth_pays()))
      return false;
    survey(outer);
    if (!(surveyed_->largest_change(y_) < guess::kUsefulRhoOfMost)) return false;
  }
  credit_ += pass_cost(likelihood_.rows_stored());
  return prepare(outer, all_in_reach) && evaluate(theta, out);
}

void CubicModel::survey(const OuterEllipsoid<kAnyDim>& outer) {
  namespace guess = tuning::cubic;
  const RowStore& rows = *likelihood_.stores()[0];
  if (surveyed_ && double(likelihood_.rows_seen()) < guess::kLeastGrowth * double(surveyed_rows_))
    return;
  RowReach reach(outer);
  Vector x(rows.dim());
  std::vector<std::pair<double, Index>> sample;
  for (Index i = 0; i < rows.size(); i += 1 + rows.size() / guess::kSurveyedRows) {
    rows.read(i, x);
    const double leverage = reach.leverage(x);
    if (leverage >= 0) sample.emplace_back(leverage, i);
  }
  std::sort(sample.begin(), sample.end());
  greatest_leverage_ = sample.empty() ? 0 : sample.back().first;
  sample.resize(std::size_t(double(sample.size()) * (1 - guess::kLongShare)));
  for (const auto& [leverage, i] : sample) {
    rows.read(i, x);
    reach.include(x, usual_leverage_ = leverage);
  }
  surveyed_ = std::move(reach);
  surveyed_rows_ = likelihood_.rows_seen();
}

bool CubicModel::prepare(const OuterEllipsoid<kAnyDim>& outer, bool all_in_reach) {
  const Index rows = likelihood_.rows_stored();
  whole_ = whole_ && likelihood_.can_resume(centre_);
  if (whole_ && rows - centre_.rows < tuning::cubic::kRowsAtOnce) return true;
  if (likelihood_.has_heavy_rows()) return false;
  const double price = (built_rows_ ? 1 : tuning::cubic::kFirstPrice) * row_cost(fourth_pays());
  if ((!whole_ || wants_new_centre(outer.anchor().theta)) && spend(double(rows) * price)) {
    start_sums(outer, all_in_reach);
    take_in_rows();
  } else if (whole_ && spend(double(rows - centre_.rows) * row_cost(with_fourth_))) {
    take_in_rows();
  }
  return whole_ && double(rows - centre_.rows) < tuning::cubic::kMostUnsummed * double(rows);
}

void CubicModel::start_sums(const OuterEllipsoid<kAnyDim>& outer, bool all_in_reach) {
  namespace guess = tuning::cubic;
  const Index dim = likelihood_.dim();
  whole_ = false;
  with_fourth_ = fourth_pays();
  even_sums_.reset();
  whole_sums_.emplace(dim, true, with_fourth_);
  if (with_fourth_ && has_even_part()) even_sums_.emplace(dim, false, true);
  centre_ = Expansion<kAnyDim>(dim);
  centre_.move_to(outer.anchor().theta);
  long_centre_ = centre_;
  long_rows_ = likelihood_.without_rows();
  curvature_ = 0;
  built_rows_ = likelihood_.rows_stored();

  surveyed_.reset();
  survey(outer);
  summed_.emplace(outer);
  leverage_limit_ =
      std::max(all_in_reach ? guess::kLeverageHeadroom * greatest_leverage_ : usual_leverage_,
               guess::kHarmlessRho / summed_->length(y_));
}

bool CubicModel::wants_new_centre(const Vector& anchor) {
  namespace guess = tuning::cubic;
  if (double(likelihood_.rows_stored()) < guess::kLeastGrowth * double(built_rows_)) return false;
  twisted_ = anchor - centre_.theta;
  multiply(centre_.hessian, twisted_, bent_);
  return twisted_.dot(bent_) > guess::kDriftPerDim * double(y_.size()) ||
         with_fourth_ != fourth_pays();
}

void CubicModel::take_in_rows() {
  whole_ = false;
  const RowStore& rows = *likelihood_.stores()[0];
  const Index begin = centre_.rows;
  likelihood_.catch_up(centre_);
  const Term& term = *likelihood_.family().term();
  Vector x(rows.dim());
  for (Index i = begin; i < rows.size(); ++i) {
    rows.read(i, x);
    double mean, slope;
    term.evaluate(x.dot(centre_.theta) + rows.shift(), nullptr, &mean, &slope);
    const double weight = rows.w(i) * slope, skew = term.skew(mean),
                 leverage = summed_->leverage(x);
    curvature_ += weight;
    if (!(leverage <= leverage_limit_)) {
      long_rows_->append_stored(likelihood_, i);
      continue;
    }
    summed_->include(x, leverage);
    whole_sums_->add(x, weight * skew, weight);
    if (even_sums_) even_sums_->add(x, 0, weight * (1 - square(skew)));
  }
  whole_sums_->flush();
  if (even_sums_) even_sums_->flush();
  summed_centre_ = centre_;
  if (long_rows_->rows_stored() > 0) {
    long_rows_->catch_up(long_centre_);
    summed_centre_.loss -= long_centre_.loss;
    summed_centre_.gradient -= long_centre_.gradient;
    summed_centre_.hessian -= long_centre_.hessian;
    // The second factor covers the subtraction.
    summed_centre_.loss_error = 2 * centre_.loss_error + long_centre_.loss_error;
    summed_centre_.gradient_error = 2 * centre_.gradient_error + long_centre_.gradient_error;
    summed_centre_.hessian_error = 2 * centre_.hessian_error + long_centre_.hessian_error;
  }
  whole_ = summed_centre_.finite();
}

bool CubicModel::evaluate(const Vector& theta, Reading& out) {
  const Expansion<kAnyDim>& centre = summed_centre_;
  y_ = theta - centre.theta;
  const double rho = summed_->largest_change(y_);
  if (!(rho < cubic::kLongestStep)) return false;
  multiply(centre.hessian, y_, bent_);
  whole_sums_->third(y_, twisted_);
  const double first = centre.gradient.dot(y_), second = y_.dot(bent_), third = y_.dot(twisted_);

  // Every |x_s.y| and its rounding scale with a = sum_j |y_j| scale_j, and so an error of each of
  // the sums, relative to `curvature_`, is one of the gradient in units of the columns' scales. The
  // Hessian's error covers that of a weight, which comes from its predictor. Beyond the second
  // order only the summed rows' scales count.
  const Vector& scales = likelihood_.column_scales();
  const double a = scales.dot(y_.cwiseAbs()), summed_a = summed_->spread(y_);
  const double sum_error =
      4 * (centre.hessian_error + whole_sums_->rounding()) * curvature_ + margin::kLostTerms;
  const double gradient_error = 2 * centre.gradient_error +
                                margin::dot(y_.size()) * centre.activity +
                                sum_error * (1 + 2 * a + square(summed_a));
  rho_ = rho, sums_read_ = 0;
  fourth_ = square(rho) * (second + sum_error * square(a));
  fourth_error_ = sum_error * square(square(summed_a));

  newest_.theta = theta;
  likelihood_.sum_rows_after(centre, newest_);
  if (long_rows_->rows_stored() > 0) {
    long_here_.move_to(theta);
    long_rows_->catch_up(long_here_);
    newest_.loss += long_here_.loss;
    newest_.gradient += long_here_.gradient;
    newest_.loss_error += long_here_.loss_error;
    newest_.gradient_error += long_here_.gradient_error;
  }
  const double error = 2 * centre.loss_error + gradient_error * a + newest_.loss_error +
                       kEpsilon * std::abs(newest_.loss);
  const double base = centre.loss + newest_.loss + first;
  taylor_ = base + second / 2 + third / 6;
  ceiling_ = taylor_ + error;

  // The plane touches at t y, where rho is at most 2, and is then followed out to y.
  out.slope_is_gradient = rho <= cubic::kLongestPlaneStep;
  const double t = touch_ = out.slope_is_gradient ? 1 : cubic::kLongestPlaneStep / rho, t2 = t * t;
  out.slope = centre.gradient + newest_.gradient + t * bent_ + t2 / 2 * twisted_;
  if (!out.slope_is_gradient) out.gradient = out.slope + (1 - t) * bent_ + (1 - t2) / 2 * twisted_;
  floor_ = base + (t - t2 / 2) * second + t2 * (0.5 - t / 3) * third - 2 * error;
  out.slope_error = (gradient_error + 2 * newest_.gradient_error) * scales.sum();
  add_remainders(out);
  return std::isfinite(out.floor + out.ceiling + fourth_error_ + out.slope_error +
                       out.slope.squaredNorm());
}

void CubicModel::sharpen(Reading& out) {
  if (++sums_read_ == 1) fourth_ = whole_sums_->fourth(*whole_sums_);
  if (!even_sums_) sums_read_ = 2;
  if (sums_read_ == 2) even_ = even_sums_ ? even_sums_->fourth(*whole_sums_) : 0;
  add_remainders(out);
}

// The larger of two factors is always positive.
void CubicModel::add_remainders(Reading& out) const {
  const bool known = sums_read_ == 2;
  const auto remainder = [&](cubic::Factors factors) {
    const double error = sums_read_ > 0 ? fourth_error_ : 0;
    if (!known) return std::max(factors.even, factors.skewed) * fourth_ + error;
    return factors.even * even_ + factors.skewed * (fourth_ - even_) + error;
  };
  out.loss = taylor_ + (known ? (2 * fourth_ - 3 * even_) / 48 : 0);
  out.ceiling = ceiling_ + remainder(cubic::value_factors(rho_));
  out.floor = floor_ - square(square(touch_)) * remainder(cubic::plane_factors(touch_ * rho_));
}

}  // namespace anyglm
