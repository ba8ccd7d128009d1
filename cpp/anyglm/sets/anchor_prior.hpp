// The prior of an unbounded set, on the predictors z of the r anchors. With v = W 1,
//
//   W z ~ N(0, s I + m v v'),    mixed over two W and a fixed grid of (s, m), with weights w,
//
// in units of the dispersion. That covariance is t = s + m v'v along v, and s across it. The first
// W is I. The second expects anchors whose standardised columns are close to have close predictors.
// Row k of each depends on the first k anchors alone. Any P gives
//
//   -log E_Q e^-L <= E_P L - log sum of w e^-KL(P || that component),
//
// and the sum may leave out any terms. docs/theory/unbounded.md derives this.
#pragma once

#include <array>

#include "anyglm/sets/frame.hpp"
#include "anyglm/sets/prior.hpp"

namespace anyglm {

class AnchorPrior final : public Prior {
 public:
  // It is a prior on the parameter in this frame.
  AnchorPrior(const RowSpan& span, const Frame& frame, double dispersion);

  double variance() const override { return unit_; }
  Ridge first_ridge() const override;
  Divergence divergence(const Vector& mean, const Matrix& root) const override;
  void add_precision(const Ridge& ridge, Matrix& matrix) const override;
  Vector pull(const Ridge& ridge, const Vector& theta) const override;
  std::unique_ptr<Objective<kAnyDim>> penalized(const Likelihood& rows,
                                                const Ridge& ridge) const override;
  double gaussian_bound(const Likelihood& rows) const override;

  // The parts for the one component, in units of sigma^2, that suits Gaussian rows of unknown
  // variance. The determinant's part includes -log w. `origin` is evaluated.
  RidgeParts parts_for_unknown_variance(const Likelihood& rows,
                                        const Expansion<kAnyDim>& origin) const;

 private:
  // One W, as a map from the parameter to W z.
  struct Shape {
    Vector along;            // along.theta is the part of W z along v
    Matrix across;           // across' theta is the rest
    Matrix scatter;          // across across'
    double squared_length;   // of v
    double log_determinant;  // of the map

    Shape() = default;
    Shape(Matrix map_transposed, const Vector& v, double log_determinant);
  };
  // The squares of W z along v and across it, for each W in turn. A Ridge has the same order.
  using Squares = Eigen::Array4d;
  // Its precision on the parameter, and -log w less half the log determinant of that precision.
  struct Component {
    Ridge ridge;
    double cost;

    double cost_at(const Squares& squares) const { return cost + (squares * ridge).sum() / 2; }
  };
  struct GaussianFit {
    Vector mean;
    Matrix root;
  };

  Index rank() const { return shapes_[0].along.size(); }
  Squares squares_at(const Vector& theta) const;
  Squares variances(const Matrix& root) const;
  template <class Visit>
  void for_each_near(const Squares& squares, Visit visit) const;
  Divergence divergence(const Vector& mean, const Matrix& root, const Squares& variances) const;
  Component likeliest(const Squares& squares) const;
  GaussianFit gaussian_fit(const Expansion<kAnyDim>& origin, const Ridge& ridge) const;

  double unit_;
  std::array<Shape, 2> shapes_;
};

}  // namespace anyglm
