// Theorem 3.2: {theta in the space : (theta - mle)' A (theta - mle) <= gamma^2}, where
//
//   k = 1 + S R max(1, X),    A = H(mle) + k / (2 S^2) I,    gamma^2 = 2 k (1 + beta^2).
//
// It contains the likelihood-ratio set.
#pragma once

#include "anyglm/lazy/lazy_ellipsoid.hpp"
#include "anyglm/linalg/shifted_system.hpp"
#include "anyglm/sets/paper_radius.hpp"

namespace anyglm {

class EllipsoidalSet final : public ConfidenceSet {
 public:
  EllipsoidalSet(SetSettings settings, Lipschitz lipschitz, PaperRadius::Formula formula = {});

  const Expansion<kAnyDim>* ellipsoid() override { return &quadratic(); }
  double squared_radius() override { return 2 * stretch() * (1 + radius_.squared()); }
  void contains(const RowsView& thetas, bool* inside) override;
  bool covers(const VectorView& theta) override;
  Maximum maximize(const VectorView& x) override;
  void shortlist(const RowsView& arms, Shortlist& out) override;
  std::unique_ptr<LazyScores> scores(const RowsView& arms) override {
    return lazy().scores(arms, shape());
  }

  // ||theta - mle||_A^2 / 2, expanded at the MLE; its Hessian is A.
  const Expansion<kAnyDim>& quadratic();

  // x.mle + gamma ||x||_(A^-1), which ignores the space, and the arms that may have the largest.
  double closed_form(const VectorView& x);
  void shortlist_by_closed_form(const RowsView& arms, Shortlist& out);
  // The parameter that attains it.
  Vector closed_form_point(const VectorView& x);

  void archive(Archive& archive) override;

 private:
  // The quadratic as a Gaussian likelihood. Unlike the matrix A, it keeps the directions in which
  // the ridge is below the rounding of H.
  struct SumOfSquares {
    Likelihood rows;
    Fit fit;
    double drift;  // bounds the weighted norm of the rounding in the rows' targets x.mle
  };
  const SumOfSquares& squares();

  void absorb(const Batch& batch) override { radius_.append(batch, likelihood_); }
  double stretch() const;
  LazyEllipsoid::Shape shape();
  LazyEllipsoid& lazy();

  double concordance_;
  PaperRadius radius_;
  Expansion<kAnyDim> quadratic_;
  DenseSystem<kAnyDim> system_;
  Index quadratic_rows_ = -1;
  std::unique_ptr<SumOfSquares> squares_;
  std::unique_ptr<LazyEllipsoid> lazy_;
};

}  // namespace anyglm
