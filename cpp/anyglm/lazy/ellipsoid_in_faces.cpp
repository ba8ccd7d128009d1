#include "anyglm/lazy/ellipsoid_in_faces.hpp"

#include "anyglm/common/interrupt.hpp"

namespace anyglm {

EllipsoidInFaces::EllipsoidInFaces(const Space& space, const OuterEllipsoid<kAnyDim>& outer)
    : space_(space), outer_(outer) {
  const Index dim = space.dim(), faces = space.normals().rows() + 1;
  const Index most = std::min(faces, dim + 1);
  normals_.setZero(faces, dim);
  offsets_.resize(faces);
  offsets_ << space.offsets(), kInfinity;
  faces_.reserve(most);
  q_.resize(dim, most), q_rows_.resize(most, dim), inverse_r_.setZero(most, most);
  for (Vector* each : {&nu_, &along_, &depth_, &target_, &way_}) each->resize(most);
  image_.resize(dim);
  theta_.setZero(dim);
}

void EllipsoidInFaces::follow_basis() {
  if (bases_ == outer_.bases()) return;
  const Index faces = space_.normals().rows();
  normal_columns_.setZero(space_.dim(), faces + 1);
  multiply(outer_.inverse_basis(), space_.normals().data(), normal_columns_.data(), faces);
  normals_ = normal_columns_.transpose();
  bases_ = outer_.bases();
}

bool EllipsoidInFaces::maximize(const Vector& x, const EllipsoidInBall<kAnyDim>& ellipsoid,
                                const CuttingPlane<kAnyDim>* plane, double enough) {
  namespace guess = tuning::faces;
  follow_basis();
  const Index last = offsets_.size() - 1;
  const double steepness = plane ? plane->slope.norm() : 0, radius = space_.radius();
  offsets_[last] = kInfinity;
  if (steepness > margin::kShortest && steepness < kInfinity) {
    normals_.row(last) = normal_columns_.col(last) = plane->slope / steepness;
    offsets_[last] = plane->height / steepness;
  }

  // The ball's multiplier comes from the secant method on 1 / ||theta||, which is nearly linear.
  double tau = 0, last_tau = 0, last_miss = 0;
  for (int shifts = 0; solve(x, ellipsoid, tau, enough); ++shifts) {
    const double miss = radius / theta_.norm() - 1;
    if (space_.is_box() || x.dot(theta_) < enough || shifts == guess::kMostShifts ||
        (miss > -guess::kAccuracy && (tau == 0 || miss < guess::kAccuracy)))
      return true;
    double next = tau - miss * (tau - last_tau) / (miss - last_miss);
    if (shifts == 0) next = ellipsoid.maximize(x, 0, guess::kAccuracy, -kInfinity).tau;
    if (!(next > 0 && next < kInfinity))
      next = miss > 0 ? tau / 4 : 4 * tau + ellipsoid.squared_size / square(radius);
    last_tau = tau, last_miss = miss, tau = next;
  }
  return false;
}

// On the one ellipsoid that tau makes of the given one and the ball.
bool EllipsoidInFaces::solve(const Vector& x, const EllipsoidInBall<kAnyDim>& ellipsoid, double tau,
                             double enough) {
  namespace guess = tuning::faces;
  faces_.clear();
  if (!ellipsoid.merge(tau, centre_, scale_)) return false;
  scale_ = scale_.cwiseSqrt();
  multiply(normals_, centre_, room_);
  room_ = offsets_ - room_;
  free_ = x.cwiseProduct(scale_);
  nearest_.setZero(x.size());
  const double negligible = square(margin::kAnyDot) * free_.squaredNorm();
  for (Index steps = guess::kStepsPerDim * x.size() + guess::kMoreSteps; steps > 0; --steps) {
    const double spare = 1 - nearest_.squaredNorm(), length = free_.squaredNorm();
    if (!(spare >= 0)) return false;
    const double pull = length > negligible ? std::sqrt(spare / length) : 0;
    theta_ = centre_ + (nearest_ + pull * free_).cwiseProduct(scale_);
    if (x.dot(theta_) < enough) break;
    if (!add_violated_faces()) break;
    if (!settle_multipliers()) return false;
  }
  poll_interrupt(active() * (normals_.size() + 2 * q_.size()));
  return true;
}

// Adds the most violated face, and those that come close. False if there is none.
bool EllipsoidInFaces::add_violated_faces() {
  namespace guess = tuning::faces;
  multiply(normals_, theta_, excess_);
  excess_ -= offsets_;
  for (Index face : faces_) excess_[face] = 0;
  const double worst = excess_.maxCoeff(), close = guess::kCloseToWorst * worst;
  if (!(worst > guess::kViolation * space_.radius()) || active() == nu_.size()) return false;
  for (Index face = 0; face < excess_.size() && active() < nu_.size(); ++face) {
    if (!(excess_[face] >= close)) continue;
    nu_[active()] = 0;
    faces_.push_back(face);
    factor(active() - 1);
    if (!(nearest_.squaredNorm() < 1)) break;
  }
  return true;
}

// One step of Gram and Schmidt. A normal in the span of the others gets a tiny diagonal entry,
// which puts its face far outside the ellipsoid, so that another one has to leave.
void EllipsoidInFaces::factor(Index k) {
  work_ = normal_columns_.col(faces_[k]).cwiseProduct(scale_);
  const double least = tuning::faces::kDependent * work_.norm();
  double depth = room_[faces_[k]];
  double* const column = &inverse_r_(0, k);
  if (k > 0) {
    multiply(q_rows_.topRows(k), work_.data(), way_.data());
    multiply(q_.leftCols(k), way_.data(), image_.data());
    multiply(inverse_r_.topLeftCorner(k, k), way_.data(), column);
    work_ -= image_;
    depth -= short_dot(way_.data(), depth_.data(), k);
  }
  const double reciprocal = 1 / std::max(work_.norm(), least);
  work_ *= reciprocal;
  q_.col(k) = work_, q_rows_.row(k) = work_;
  along_[k] = work_.dot(free_), depth_[k] = depth * reciprocal;
  inverse_r_.col(k).head(k) *= -reciprocal;
  column[k] = reciprocal;
  free_ -= along_[k] * work_;
  nearest_ += depth_[k] * work_;
}

void EllipsoidInFaces::drop(Index k) {
  for (Index i = k; i < active(); ++i) free_ += along_[i] * q_.col(i);
  nearest_.setZero();
  if (k > 0) multiply(q_.leftCols(k), depth_.data(), nearest_.data());
  std::copy(nu_.data() + k + 1, nu_.data() + active(), nu_.data() + k);
  faces_.erase(faces_.begin() + k);
  for (Index i = k; i < active(); ++i) factor(i);
}

// Moves nu to the optimum on the active faces. If they miss the ellipsoid there is none, and nu
// follows a ray. False if nothing stops it.
bool EllipsoidInFaces::settle_multipliers() {
  for (;;) {
    const Index count = active();
    auto way = way_.head(count);
    const double spare = 1 - depth_.head(count).squaredNorm();
    if (count == 0) return true;
    auto target = target_.head(count);
    target = -depth_.head(count);
    if (spare > 0) target = along_.head(count) + std::sqrt(free_.squaredNorm() / spare) * target;
    multiply(inverse_r_.topLeftCorner(count, count), target.data(), way.data());
    if (spare > 0) way -= nu_.head(count);
    double share = spare > 0 ? 1 : kInfinity;
    Index leaving = -1;
    for (Index k = 0; k < count; ++k) {
      if (way[k] < 0 && nu_[k] < -share * way[k]) share = nu_[k] / -way[k], leaving = k;
    }
    if (share == kInfinity) return false;
    nu_.head(count) += share * way;
    if (leaving < 0) return true;
    drop(leaving);
  }
}

double EllipsoidInFaces::take_out_faces(const Vector& x, Vector& rest) const {
  rest = x;
  double bound = 0, size = x.norm() * space_.radius();
  for (Index k = 0; k < active(); ++k) {
    const Index face = faces_[k];
    if (!(nu_[k] > 0) || face == space_.normals().rows()) continue;
    rest -= nu_[k] * normal_columns_.col(face);
    bound += nu_[k] * (offsets_[face] + space_.face_error());
    size += nu_[k] * (space_.radius() + std::abs(offsets_[face]));
  }
  return bound + 2 * margin::kRotation * size;
}

}  // namespace anyglm
