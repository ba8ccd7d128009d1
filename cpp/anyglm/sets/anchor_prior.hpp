// The prior of an unbounded set. The predictors z of the r anchors are
//
//   z ~ N(0, s I + m 1 1'),    mixed over a fixed grid of (s, m) with weights w,
//
// in units of the dispersion. That covariance is t = s + r m along 1, and s across it. Any P gives
//
//   -log E_Q e^-L <= E_P L - log sum of w e^-KL(P || N(0, s I + m 1 1')),
//
// and the sum may leave out any terms. docs/theory/unbounded.md derives this.
#pragma once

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
  void add_precision(Ridge ridge, Matrix& matrix) const override;
  Vector pull(Ridge ridge, const Vector& theta) const override;
  std::unique_ptr<Objective<kAnyDim>> penalized(const Likelihood& rows, Ridge ridge) const override;
  double gaussian_bound(const Likelihood& rows) const override;

  // The parts for the one (s, m), in units of sigma^2, that suits Gaussian rows of unknown
  // variance. The determinant's part includes -log w. `origin` is evaluated.
  RidgeParts parts_for_unknown_variance(const Likelihood& rows,
                                        const Expansion<kAnyDim>& origin) const;

 private:
  // The squares of z along 1 and across it.
  struct Squares {
    double along, across;

    double weighed_by(Ridge ridge) const { return along * ridge.along + across * ridge.across; }
  };
  // One (s, m), with log det(s I + m 1 1') / 2 - log w.
  struct Component {
    Ridge ridge;
    double cost;
  };
  struct GaussianFit {
    Vector mean;
    Matrix root;
  };

  Index rank() const { return level_.size(); }
  Squares squares_at(const Vector& theta) const;
  Squares variances(const Matrix& root) const;
  template <class Visit>
  void for_each_near(Squares squares, Visit visit) const;
  Component likeliest(Squares squares) const;
  GaussianFit gaussian_fit(const Expansion<kAnyDim>& origin, Ridge ridge) const;

  double unit_;
  double log_determinant_;  // of the map from the parameter to z
  Vector level_;            // level.theta is the part of z along 1
  Matrix centred_;          // a column for each anchor, less their mean
  Matrix scatter_;          // centred centred'
};

}  // namespace anyglm
