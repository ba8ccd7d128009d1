// An expansion point: a parameter with the loss and its derivatives there. The loss is a sum over
// rows, so a point is brought up to date by a pass over the new rows alone.
#pragma once

#include <cmath>

#include "anyglm/common/types.hpp"
#include "anyglm/kernel/kernel.hpp"

namespace anyglm {

// The errors of kRoughGradient exceed the tally's by Likelihood::rough_error.
enum class Order { kValue, kRoughGradient, kGradient, kHessian };

// The part of an expansion that does not depend on the dimension.
struct Tally : kernel::Sums {
  Order order = Order::kHessian;
  static constexpr Index kNoEpoch = -1;
  Index epoch = kNoEpoch;  // of the row store; the sums start again when it changes
  Index rows = 0, heavy_rows = 0;
  double additions = 0;  // the longest chain of additions behind any sum

  double heavy_rounding = 0;  // of a gradient that holds heavy rows, as for `gradient_error`

  double loss_error = 0;      // |loss - L(theta)| is at most this
  double gradient_error = 0;  // likewise entry j of the gradient, in units of column j's scale
  double hessian_error = 0;   // H(theta) lies within hessian +- this times its diagonal

  // The sums are no longer those of the loss at this parameter, so the next pass starts afresh.
  void forget_rows() { epoch = kNoEpoch; }

  Bracket loss_bracket() const {
    if (!std::isfinite(loss + loss_error)) return {kInfinity, kInfinity};  // m overflowed
    return {loss - loss_error, loss + loss_error};
  }
};

// An expansion's storage, for code that is not a template on the dimension.
struct ExpansionRef {
  Tally* tally;
  kernel::Point point;
};

template <int D>
struct Expansion : Tally {
  Vec<D> theta, gradient;
  Mat<D> hessian;

  explicit Expansion(Index dim, Order wanted = Order::kHessian)
      : theta(Vec<D>::Zero(dim)), gradient(Vec<D>::Zero(dim)) {
    order = wanted;
    if (D != kAnyDim || order == Order::kHessian) hessian.setZero(dim, dim);
  }

  template <class Derived>
  void move_to(const Eigen::MatrixBase<Derived>& point) {
    theta = point;
    forget_rows();
  }

  bool finite() const { return std::isfinite(loss + loss_error + gradient.squaredNorm()); }

  ExpansionRef ref() {
    return {this,
            {theta.data(), this, order != Order::kValue ? gradient.data() : nullptr,
             order == Order::kHessian ? hessian.data() : nullptr}};
  }
};

}  // namespace anyglm
