// Coordinates on the face where some constraints are active. A box's are some of the space's own.
// Otherwise they are the last columns of an orthonormal basis, whose first columns span the active
// normals in order.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "anyglm/linalg/blocked.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

class FaceFrame {
 public:
  FaceFrame(const Space& space, const Matrix& hessian)
      : normals_(space.normals()), dim_(space.dim()), box_(space.is_box()) {
    const auto stiffness = hessian.diagonal();
    if (box_ || stiffness.maxCoeff() < 1e6 * stiffness.minCoeff()) return;
    for (Index j = 0; j < dim_; ++j) by_stiffness_.push_back(j);
    std::stable_sort(by_stiffness_.begin(), by_stiffness_.end(),
                     [&](Index a, Index b) { return stiffness[a] > stiffness[b]; });
  }

  Index size() const { return size_; }

  void clear() {
    size_ = dim_;
    free_.resize(dim_);
    std::iota(free_.begin(), free_.end(), 0);
  }

  // False if the face adds nothing to those that are active.
  bool add(Index face) {
    if (box_) {
      const auto found = std::find(free_.begin(), free_.end(), face % dim_);
      if (found == free_.end()) return false;
      free_.erase(found);
    } else {
      if (size_ == dim_) basis_.setIdentity(dim_, dim_);
      reflector_.noalias() =
          basis_.rightCols(size_).transpose().lazyProduct(normals_.row(face).transpose());
      if (size_ == 0 || !reflect(size_)) return false;
    }
    --size_;
    return true;
  }

  // Turns the face's basis into a staircase, so that the k-th vector avoids the k - 1 stiffest
  // coordinates. Otherwise their curvature would swamp every entry of the reduced Hessian.
  void grade() {
    Index left = aligned() ? 0 : size_;
    for (Index coordinate : by_stiffness_) {
      if (left == 0) return;
      reflector_ = basis_.row(coordinate).tail(left).transpose();
      left -= reflect(left);
      basis_.row(coordinate).tail(left).setZero();
    }
  }

  Vector restrict(const Vector& v) const {
    if (!aligned()) return basis_.rightCols(size_).transpose().lazyProduct(v);
    Vector part(size_);
    for (Index i = 0; i < size_; ++i) part[i] = v[free_[i]];
    return part;
  }

  Matrix restrict(const Matrix& m) const {
    if (!aligned()) return turn(m);
    Matrix part(size_, size_);
    for (Index j = 0; j < size_; ++j) {
      for (Index i = 0; i < size_; ++i) part(i, j) = m(free_[i], free_[j]);
    }
    return part;
  }

  // `v` must be zero.
  void extend(const Vector& part, Vector& v) const {
    if (!aligned()) return void(v.noalias() = basis_.rightCols(size_).lazyProduct(part));
    for (Index i = 0; i < size_; ++i) v[free_[i]] = part[i];
  }

  // The component of v along the normal of `face`.
  double along_normal(Index face, const Vector& v) const {
    return !box_ ? normals_.row(face).dot(v) : face < dim_ ? v[face] : -v[face - dim_];
  }

  // The weights of the active normals that add up to `force`, which is used up.
  void decompose(const std::vector<Index>& faces, Vector& force, Vector& weights) const {
    weights.resize(Index(faces.size()));
    for (Index k = weights.size() - 1; k >= 0; --k) {
      if (box_) {
        weights[k] = along_normal(faces[k], force);
        continue;
      }
      const auto normal = normals_.row(faces[k]).transpose();
      weights[k] = basis_.col(k).dot(force) / basis_.col(k).dot(normal);
      force -= weights[k] * normal;
    }
  }

 private:
  bool aligned() const { return box_ || size_ == dim_; }

  // B' m B, for the face's basis B and a symmetric m.
  Matrix turn(const Matrix& m) const {
    const auto face = basis_.rightCols(size_);
    if (dim_ < kBlockedFromDim) return face.transpose() * (m * face);
    if (size_ + 1 == dim_ && by_stiffness_.empty()) {
      // The basis is one reflection, I - u u', which changes m by a matrix of rank 2.
      const Vector u = std::sqrt(2.0) * first_reflector_.normalized();
      Vector image = m * u;
      image -= u.dot(image) / 2 * u;
      return m.bottomRightCorner(size_, size_) -
             u.tail(size_).lazyProduct(image.tail(size_).transpose()) -
             image.tail(size_).lazyProduct(u.tail(size_).transpose());
    }
    Matrix half = Matrix::Zero(dim_, size_), turned = Matrix::Zero(size_, size_);
    subtract_product(m, face, half);
    subtract_product(Matrix(face.transpose()), half, turned);
    return turned;
  }

  // Reflects the last `count` columns so that the first of them points along their combination
  // with the weights in `reflector_`, unless that is 0.
  bool reflect(Index count) {
    auto columns = basis_.rightCols(count);
    const double length = std::copysign(reflector_.norm(), reflector_[0]);
    if (std::abs(length) < 1e-13) return false;
    reflector_[0] += length;
    if (count == dim_) first_reflector_ = reflector_;
    image_.noalias() = columns.lazyProduct(reflector_) / (length * reflector_[0]);
    for (Index j = 0; j < count; ++j) columns.col(j) -= reflector_[j] * image_;
    return true;
  }

  const RowMatrix& normals_;
  Index dim_, size_ = 0;
  bool box_;
  std::vector<Index> free_;
  std::vector<Index> by_stiffness_;  // empty unless the coordinates differ widely
  Matrix basis_;
  Vector reflector_, first_reflector_, image_;
};

}  // namespace anyglm
