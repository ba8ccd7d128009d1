// Optimism on the mean. th minimises L + ridge ||theta||^2 / 2, V = G + design_ridge I, and the
// score is mu(x.th) + rho sqrt(x' V^-1 x). That rests on ||theta* - th||_V <= rho / C. A subclass
// gives rho.
//
// The theorems project a th outside B in a way that is not convex for Bernoulli rewards. The
// projection in the norm of V stands in for it.
#pragma once

#include "anyglm/baselines/baselines.hpp"
#include "anyglm/baselines/ridge_fit.hpp"

namespace anyglm {

class RidgeBandRival : public BandRival {
 public:
  struct Constants {
    const char* name;
    Bracket slopes;  // c and C
    double delta, ridge, design_ridge;
    bool projects;
    bool adapts = false;  // the ridge and rho change with the rows and the fit, as below
  };

  RidgeBandRival(FamilyPtr family, SpacePtr space, const Constants& constants);

  double tolerance() const override { return kDefaultTolerance; }
  void band(const RowsView& arms, double* centres, double* half_widths) override;
  void scores(const RowsView& arms, double* out) override;
  Index select(const RowsView& arms) override;
  std::optional<bool> covers(const VectorView& theta) override;
  Ellipsoid ellipsoid() override;
  void update(const Batch& batch) override;
  void archive(Archive& archive) override;

 protected:
  virtual double ridge() const { return constants_.ridge; }
  // `gain` is log det(V / design_ridge). If the rival adapts, it is that of the fit's Hessian over
  // the ridge. rho must not fall as the gain grows.
  virtual double rho(double gain) const = 0;

  std::optional<double> bonus_on_mean() override { return solve(), solved_rho_; }
  void learn(const Batch& checked);
  void archive_rows(Archive& archive);
  bool band_holds(const RowsView& arms, const VectorView& means);

  const Constants constants_;
  Likelihood likelihood_;
  double trials_ = 0;

 private:
  // A centre, with bounds on its error in the norm of V and in the plain norm, and on rho.
  struct Estimate {
    Vector centre;
    double error, plain_error;
    Bracket rho;
  };

  void refresh();
  void solve();
  double rho_at(const Metric& metric, double ridge, double slack) const;
  const Vector& spreads(const RowsView& arms);
  template <class Decides>
  bool decide(Decides decides);
  Bracket estimated_mean(const VectorView& x, double spread) const;

  Matrix gram_;
  Metric metric_;                        // of V
  bool fresh_ = false, solved_ = false;  // `metric_`; `centre_` and `solved_rho_`
  NewtonEstimate newton_;
  Estimate estimate_;
  Vector centre_, spreads_;
  double solved_rho_ = 0;
  RowMatrix measured_;  // the arms of `spreads_`
  std::vector<ScoredArm> contenders_;
};

}  // namespace anyglm
