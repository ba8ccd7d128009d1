#include "anyglm/lazy/outer_ellipsoid.hpp"

#include "anyglm/linalg/symmetric_eigen.hpp"

namespace anyglm {
namespace {

// Of the ellipsoids around the bowl's part in the ball, about the smallest. Returns the mean
// logarithm of its semi-axes.
template <int D>
double tightest_merge(const Bowl<D>& bowl, Vec<D>& centre) {
  namespace guess = tuning::outer;
  Vec<D> middle, squared_axes;
  double least = kInfinity, tau = guess::kFirstMerge * bowl.squared_radius / square(bowl.radius);
  for (int k = 0; k < guess::kMostMerges && bowl.in_ball().merge(tau, middle, squared_axes); ++k) {
    const double size = squared_axes.array().log().mean() / 2;
    if (!(size < least)) break;
    least = size, centre = middle, tau *= guess::kMergeStep;
  }
  return least;
}

}  // namespace

template <int D>
OuterEllipsoid<D>::OuterEllipsoid(const Likelihood& likelihood, const Space& space)
    : likelihood_(likelihood),
      space_(space),
      first_(space.dim(), space.radius()),
      floor_(space.dim(), space.dim()) {}

template <int D>
void OuterEllipsoid<D>::update(Level level, LeastLoss<D>& tracker) {
  const Index rows = likelihood_.rows_seen();
  if (rows == placed_rows_ && level.value == placed_level_) return;
  placed_rows_ = -1;
  if (rows < rebuild_at_) likelihood_.catch_up(first_.point);
  if (rows >= rebuild_at_ || !anchor().finite() || !place(level) ||
      least_loss_.width() > stale_width_) {
    rebuild(level, tracker);
  } else if (second_) {
    place_second(level);
  }
  has_usual_ = usual_tau_ > 0 && !inside_ball_ &&
               in_space().in_ball().merge(usual_tau_, usual_centre_, usual_axes_);
  placed_rows_ = rows;
  placed_level_ = level.value;
}

template <int D>
void OuterEllipsoid<D>::rebuild(Level level, LeastLoss<D>& tracker) {
  namespace guess = tuning::outer;
  rebuild_at_ = 0;
  second_.reset();

  tracker.converge(guess::kAnchorGap);
  static_cast<Tally&>(first_.point) = tracker.point();
  first_.point.order = Order::kGradient;
  first_.point.theta = tracker.point().theta;
  first_.point.gradient = tracker.point().gradient;

  // A shorter reach gives a higher floor and so a smaller ellipsoid; seek a reach that holds its
  // own.
  set_reach(guess::kHeadroom);
  for (int attempt = 0;; ++attempt) {
    decompose(level, tracker);
    const bool holds = place(level);
    if (holds && (attempt >= guess::kAttemptsToShrink ||
                  2 * guess::kHeadroom * extent() > std::min(reach_, 2 * space_.radius())))
      break;
    set_reach(attempt + 1 >= guess::kMaxAttempts
                  ? kInfinity
                  : (holds ? 1 : guess::kHeadroom) * guess::kHeadroom);
  }
  if (std::exchange(questions_, 0) > guess::kQuestionsPerDim * space_.dim()) build_second(level);
  stale_width_ =
      guess::kStaleFactor * (least_loss_.width() + double(space_.dim()) + guess::kStaleLoss);
  const Index rows = likelihood_.rows_seen();
  const double few =
      std::min(guess::kMostGrowth * double(rows), guess::kRowsPerDim * double(space_.dim()));
  rebuild_at_ = rows + 1 + Index(std::max(guess::kGrowth * double(rows), few));
}

// The present ellipsoid, enlarged about the anchor. Nothing rests on how well the root fits it.
template <int D>
void OuterEllipsoid<D>::set_reach(double headroom) {
  reach_ = headroom * extent();
  if (!(reach_ < space_.radius() + anchor().theta.norm())) reach_ = kInfinity;
  root_.resize(0, 0);
  if (D != kAnyDim || bases_ == 0 || !likelihood_.has_floor_by_row()) return;
  const double length = headroom * (std::sqrt(2 * first_.fall) + std::sqrt(first_.squared_radius));
  const double stiffest = first_.curvatures.maxCoeff();
  if (!(length < tuning::outer::kUsefulAxis * space_.radius() * std::sqrt(stiffest))) return;
  const Matrix scaled = basis_ * (first_.curvatures / square(length)).asDiagonal();
  Matrix precision(scaled.rows(), scaled.cols());
  multiply(scaled, inverse_basis_.data(), precision.data(), scaled.cols());
  DenseSystem<kAnyDim> system(space_.dim());
  system.reset(precision);
  system.shift(0);
  system.inverse_root(root_);
  if (!root_.allFinite()) root_.resize(0, 0);
}

template <int D>
void OuterEllipsoid<D>::decompose(Level level, const LeastLoss<D>& tracker) {
  const Index dim = space_.dim();
  const double radius = space_.radius();
  likelihood_.curvature_floor(
      anchor().theta.data(), tracker.point().hessian.data(),
      {radius, std::min(reach_, 2 * radius), root_.size() ? &root_ : nullptr}, floor_.data());
  if (!decompose_symmetric(floor_, curvatures_, basis_)) {
    curvatures_.setZero(dim);
    basis_.setIdentity(dim, dim);
  }
  inverse_basis_ = basis_.transpose();
  const double error =
      (anchor().hessian_error + margin::eigenvalues(dim)) * curvatures_.cwiseAbs().sum();
  const double slack = std::max(1.0, level.given(tracker.bracket()).upper - anchor().loss);
  const double least = tuning::outer::kLeastCurvature * slack / square(radius) + error;
  const double tau = std::max(tracker.tau(), least + error - curvatures_[0]);
  first_.shape(inverse_basis_, tau, curvatures_.array() + (tau - error));
  curvatures_ = curvatures_.cwiseMax(least);
  multiply(tracker.point().hessian, basis_.data(), floor_.data(), dim);
  for (Index j = 0; j < dim; ++j)
    curvatures_[j] = std::max(curvatures_[j], basis_.col(j).dot(floor_.col(j)));
  reach_in_bowl_ = root_.size() ? reach_in_bowl() : kInfinity;
  ++bases_;
}

// With Q the basis, a step of length t in the norm of B moves a predictor by at most
// t ||B^-1/2 Q'x||. That is at most ||root x|| if t is the least singular value of root Q B^1/2.
template <int D>
double OuterEllipsoid<D>::reach_in_bowl() {
  const Index dim = space_.dim();
  const Matrix scaled = basis_ * first_.curvatures.cwiseSqrt().asDiagonal();
  Matrix image(dim, dim), gram(dim, dim);
  multiply(root_, scaled.data(), image.data(), dim);
  multiply(Matrix(image.transpose()), image.data(), gram.data(), dim);
  const double least = least_eigenvalue(gram) - 2 * margin::eigenvalues(dim) * gram.trace();
  return std::sqrt(std::max(0.0, least)) - 2 * margin::kRotation * root_.norm() * scaled.norm();
}

template <int D>
bool OuterEllipsoid<D>::place(Level level) {
  const double radius = space_.radius(), loss = anchor().loss_bracket().upper;
  first_.find_bottom(inverse_basis_, likelihood_, std::min(reach_, 2 * radius));
  least_loss_ = {first_.bottom, loss};
  first_.fill_to(std::max(level.given(least_loss_).upper, loss));
  inside_ball_ = anchor().theta.squaredNorm() < square(std::max(0.0, radius - extent()));
  if (!(reach_ == kInfinity || extent() < reach_)) return false;
  return reach_in_bowl_ == kInfinity ||
         (std::sqrt(2 * first_.fall) + std::sqrt(first_.squared_radius)) *
                 (1 + margin::kSecondOrder) <
             reach_in_bowl_;
}

// Its ranges are the ball's, so it needs no reach. In the first one's basis its W + tau I is nearly
// diagonal, and B is the largest multiple of that diagonal which lies below it.
template <int D>
void OuterEllipsoid<D>::build_second(Level level) {
  namespace guess = tuning::outer;
  if (inside_ball_ || !likelihood_.has_floor_by_row()) return;
  const Index dim = space_.dim();
  const double radius = space_.radius();
  Vec<D> middle = first_.centre;
  const double first_size = tightest_merge(first_, middle);
  const double moved = (middle - first_.centre).cwiseAbs2().dot(first_.curvatures);
  if (!(moved > guess::kLeastMove * first_.squared_radius)) return;

  Bowl<D> bowl(dim, radius);
  rotate_back(middle, bowl.point.theta);
  space_.pull_inside(bowl.point.theta);
  likelihood_.catch_up(bowl.point);
  likelihood_.curvature_floor(bowl.point.theta.data(), nullptr, {radius, 2 * radius},
                              floor_.data());
  const double error = (bowl.point.hessian_error + 4 * margin::kRotation) * floor_.trace();
  Matrix image(dim, dim), turned(dim, dim);
  multiply(floor_, basis_.data(), image.data(), dim);
  multiply(inverse_basis_, image.data(), turned.data(), dim);
  turned.diagonal().array() += first_.tau - error;
  const Vector scales = turned.diagonal().cwiseSqrt().cwiseInverse();
  const double share = least_eigenvalue(scales.asDiagonal() * turned * scales.asDiagonal()) -
                       2 * margin::eigenvalues(dim) * double(dim);
  if (!(share > 0)) return;
  bowl.shape(inverse_basis_, first_.tau, share * turned.diagonal());
  second_ = std::move(bowl);
  place_second(level);
  if (second_ && !(tightest_merge(*second_, middle) < first_size)) second_.reset();
}

template <int D>
void OuterEllipsoid<D>::place_second(Level level) {
  likelihood_.catch_up(second_->point);
  second_->find_bottom(inverse_basis_, likelihood_, 2 * space_.radius());
  second_->fill_to(std::max(level.given(least_loss_).upper, least_loss_.upper));
  if (!(second_->squared_radius > 0 && second_->extent < kInfinity)) second_.reset();
}

template <int D>
double OuterEllipsoid<D>::support_in_ball(const Vec<D>& rotated_x, double enough) {
  const double length = rotated_x.norm();
  if (!(length > margin::kShortest)) return kInfinity;
  ++questions_;
  const Bowl<D>& bowl = in_space();
  const auto found =
      bowl.in_ball().maximize(rotated_x, usual_tau_, tuning::outer::kAccuracy, enough);
  if (found.bound < kInfinity) usual_tau_ += tuning::outer::kTauRate * (found.tau - usual_tau_);
  return found.bound + margin::kModelStep * (space_.radius() + bowl.centre.norm()) * length;
}

template class OuterEllipsoid<2>;
template class OuterEllipsoid<kAnyDim>;

}  // namespace anyglm
