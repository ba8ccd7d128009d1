// Linear systems (H + tau I) v = b for a changing shift tau, with H dense or diagonal.
#pragma once

#include <cmath>

#include "anyglm/common/types.hpp"
#include "anyglm/linalg/blocked.hpp"

namespace anyglm {

// Eigen's own takes longer to set up than a row of a small factor takes to multiply.
[[gnu::always_inline]] inline double short_dot(const double* a, const double* b, Index size) {
  using Pair = Eigen::Map<const Vec<2>>;
  Vec<2> even = Vec<2>::Zero(), odd = even;
  Index i = 0;
  for (; i + 4 <= size; i += 4) {
    even += Pair(a + i).cwiseProduct(Pair(b + i));
    odd += Pair(a + i + 2).cwiseProduct(Pair(b + i + 2));
  }
  double total = (even + odd).sum();
  for (; i < size; ++i) total += a[i] * b[i];
  return total;
}

// Solves by L D L' factors. Unlike an eigendecomposition they keep their accuracy when the columns
// of the data differ in scale by many orders of magnitude.
template <int D>
class DenseSystem {
 public:
  explicit DenseSystem(Index dim)
      : damping_(dim), reciprocal_(dim), inverse_diagonal_(dim), work_(dim), factor_(dim, dim) {}

  // Takes H by reference. A little damping makes it definite: a Newton step is then slightly short,
  // but the point that the steps converge to is unchanged.
  void reset(const Mat<D>& hessian, const Vec<D>& gradient, double radius) {
    const double scale = gradient.cwiseAbs().sum() * radius + hessian.trace() * square(radius);
    const double least = 1e-13 * std::min(1.0, scale) / square(radius) + 1e-290;
    reset(hessian);
    damping_.array() += 1e-11 / radius * gradient.array().abs() + least;
  }

  // For an H that is definite but for rounding.
  void reset(const Mat<D>& hessian) {
    hessian_ = &hessian;
    damping_ = 2 * kEpsilon * double(dim()) * hessian.diagonal();
    tau_ = -1;
  }

  // For when rounding has spoiled a solve.
  void add_damping(double share) {
    damping_ += share * hessian_->diagonal();
    tau_ = -1;
  }

  void shift(double tau) {
    if (tau == tau_) return;
    tau_ = tau;
    has_inverse_diagonal_ = false;
    for (int attempt = 0; !factorize(); ++attempt) {
      if (attempt == 20) {  // H is far from definite: no bound may come of it
        reciprocal_.setConstant(std::numeric_limits<double>::quiet_NaN());
        return;
      }
      damping_ = 16 * damping_.array() + 1e-290;
    }
  }

  void solve(const Vec<D>& b, Vec<D>& v) const {
    const Index n = dim();
    v = b;
    if constexpr (D == 2) {
      v[1] = (v[1] - factor_(0, 1) * v[0]) * reciprocal_[1];
      v[0] = v[0] * reciprocal_[0] - factor_(0, 1) * v[1];
    } else if (n >= kBlockedSolveFromDim) {
      solve_blocked(factor_, reciprocal_, v);
    } else {
      for (Index i = 1; i < n; ++i) v[i] -= short_dot(&factor_(0, i), v.data(), i);
      v.array() *= reciprocal_.array();
      for (Index i = n - 2; i >= 0; --i)
        v[i] -= short_dot(&factor_(i + 1, i), &v[i + 1], n - 1 - i);
    }
  }

  // v'Hv, without the shift or the damping.
  double curvature(const Vec<D>& v) const {
    double total = 0;
    for (Index j = 0; j < dim(); ++j) total += v[j] * hessian_->col(j).dot(v);
    return total;
  }

  const Vec<D>& damping() const { return damping_; }

  const Vec<D>& inverse_diagonal() {
    if (has_inverse_diagonal_) return inverse_diagonal_;
    if constexpr (D == 2) {
      inverse_diagonal_ = {reciprocal_[0] + square(factor_(0, 1)) * reciprocal_[1], reciprocal_[1]};
    } else if (dim() >= kBlockedFromDim) {
      Matrix inverse;
      invert_blocked(factor_, inverse);
      for (Index j = 0; j < dim(); ++j) {
        inverse_diagonal_[j] =
            inverse.col(j).tail(dim() - j).cwiseAbs2().dot(reciprocal_.tail(dim() - j));
      }
    } else {
      for (Index j = 0; j < dim(); ++j) {
        invert_column(j);
        inverse_diagonal_[j] = work_.tail(dim() - j).cwiseAbs2().dot(reciprocal_.tail(dim() - j));
      }
    }
    has_inverse_diagonal_ = true;
    return inverse_diagonal_;
  }

  // The lower triangular matrix with root' root equal to the inverse.
  void inverse_root(Mat<D>& root) {
    if constexpr (D == kAnyDim) {
      if (dim() >= kBlockedFromDim) {
        invert_blocked(factor_, root);
        work_ = reciprocal_.cwiseSqrt();
        for (Index j = 0; j < dim(); ++j)
          root.col(j).tail(dim() - j).array() *= work_.tail(dim() - j).array();
        return;
      }
    }
    root.setZero(dim(), dim());
    for (Index j = 0; j < dim(); ++j) {
      invert_column(j);
      root.col(j).tail(dim() - j) =
          work_.tail(dim() - j).cwiseProduct(reciprocal_.tail(dim() - j).cwiseSqrt());
    }
  }

  double log_determinant() const {
    double total = 0;
    for (double reciprocal : reciprocal_) total -= std::log(reciprocal);
    return total;
  }

 private:
  Index dim() const { return damping_.size(); }

  // Puts column j of L^-1, from the diagonal down, in `work_`.
  void invert_column(Index j) {
    work_[j] = 1;
    for (Index i = j + 1; i < dim(); ++i) {
      work_[i] = -short_dot(&factor_(j, i), &work_[j], i - j);
    }
  }

  // `factor_` holds L below the diagonal and L' above it, so that rows and columns are both
  // contiguous.
  bool factorize() {
    const Mat<D>& h = *hessian_;
    if constexpr (D == kAnyDim) {
      if (dim() >= kBlockedFromDim) {
        for (Index j = 0; j < dim(); ++j) {
          factor_.col(j).tail(dim() - j) = h.col(j).tail(dim() - j);
          factor_(j, j) = h(j, j) + damping_[j] + tau_;
        }
        if (!factorize_blocked(factor_)) return false;
        reciprocal_ = factor_.diagonal().cwiseInverse();
        return true;
      }
    }
    for (Index j = 0; j < dim(); ++j) {
      const double diagonal = h(j, j) + damping_[j] + tau_;
      for (Index k = 0; k < j; ++k) work_[k] = factor_(k, j) * factor_(k, k);
      const double pivot = diagonal - short_dot(&factor_(0, j), work_.data(), j);
      if (!(pivot > kEpsilon * std::abs(diagonal))) return false;
      factor_(j, j) = pivot;
      const double reciprocal = reciprocal_[j] = 1 / pivot;
      for (Index i = j + 1; i < dim(); ++i) {
        factor_(i, j) = factor_(j, i) =
            (h(i, j) - short_dot(&factor_(0, i), work_.data(), j)) * reciprocal;
      }
    }
    return true;
  }

  const Mat<D>* hessian_ = nullptr;
  double tau_ = -1;
  bool has_inverse_diagonal_ = false;
  Vec<D> damping_, reciprocal_, inverse_diagonal_, work_;
  Mat<D> factor_;
};

// H = stiffness diag(eigenvalues), all positive.
template <int D>
class DiagonalSystem {
 public:
  explicit DiagonalSystem(Index dim) : diagonal_(dim), reciprocal_(dim) {}

  void reset(const Vec<D>& eigenvalues, double stiffness) { diagonal_ = stiffness * eigenvalues; }
  void shift(double tau) { reciprocal_ = (diagonal_.array() + tau).inverse(); }
  void solve(const Vec<D>& b, Vec<D>& v) const { v = b.cwiseProduct(reciprocal_); }
  double curvature(const Vec<D>& v) const { return v.cwiseAbs2().dot(diagonal_); }

 private:
  Vec<D> diagonal_, reciprocal_;
};

}  // namespace anyglm
