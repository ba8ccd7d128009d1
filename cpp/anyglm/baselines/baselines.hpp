// The published algorithms that ours are compared with. Each is described in the file that holds
// it. Notation: n rows so far, G = sum w x x', B the ball of radius S, and c and C the least and
// greatest mu' on [-S, S].
#pragma once

#include "anyglm/policies/policy.hpp"
#include "anyglm/sets/sublevel_set.hpp"

namespace anyglm {

// {theta : (theta - centre)' matrix (theta - centre) <= radius^2}
struct Ellipsoid {
  Vector centre;
  Matrix matrix;
  double radius;
};

class Rival : public Policy {
 public:
  Rival(FamilyPtr family, SpacePtr space) : family_(std::move(family)), space_(std::move(space)) {}

  Index dim() const override { return space_->dim(); }

 protected:
  const FamilyPtr family_;
  const SpacePtr space_;
};

// A rival that scores an arm by x.centre + radius sqrt(x' matrix^-1 x), or by
// mu(x.centre) + bonus sqrt(x' matrix^-1 x) if it has a bonus on the mean.
class EllipsoidalRival : public Rival {
 public:
  using Rival::Rival;

  virtual Ellipsoid ellipsoid() = 0;
  Vector select_from(const Space& arms) override;

 protected:
  virtual std::optional<double> bonus_on_mean() { return std::nullopt; }
};

// One with a bonus on the mean, which is the half-width of a band.
class BandRival : public EllipsoidalRival {
 public:
  using EllipsoidalRival::EllipsoidalRival;

  virtual void band(const RowsView& arms, double* centres, double* half_widths) = 0;
};

enum class EmkWeights { kUniform, kBias };

std::shared_ptr<SublevelSet> make_ofulog_plus_set(SetSettings settings);
// The default ridge is d / S^2.
std::shared_ptr<SublevelSet> make_emk_set(SetSettings settings, EmkWeights weights,
                                          std::optional<double> ridge);

// `published` and `tuned` take the constants of experiments, in place of the theorem's.
using EllipsoidalPtr = std::shared_ptr<EllipsoidalRival>;
EllipsoidalPtr make_ecolog(FamilyPtr family, SpacePtr space, double delta, bool published);
EllipsoidalPtr make_glbomd(FamilyPtr family, SpacePtr space, double delta, bool tuned);
EllipsoidalPtr make_gloc(FamilyPtr family, SpacePtr space, double delta, bool published);
EllipsoidalPtr make_ol2m(FamilyPtr family, SpacePtr space, double delta, bool published);
EllipsoidalPtr make_glmucb(FamilyPtr family, SpacePtr space, double delta, double ridge);
EllipsoidalPtr make_oful(FamilyPtr family, SpacePtr space, double delta, double ridge);
EllipsoidalPtr make_logistic_ucb1(FamilyPtr family, SpacePtr space, double delta, Index horizon,
                                  bool published);
EllipsoidalPtr make_rsglincb(FamilyPtr family, SpacePtr space, double delta, Index horizon,
                             bool tuned);

// On the rows of a feature map. The default beta is the theorem's.
std::shared_ptr<BandRival> make_lgpucb(FamilyPtr family, SpacePtr space, double delta, double ridge,
                                       std::optional<double> beta);

std::shared_ptr<Policy> make_thompson(FamilyPtr family, SpacePtr space, double ridge, double scale);
std::shared_ptr<Policy> make_evill(FamilyPtr family, SpacePtr space, double ridge, double scale);
std::shared_ptr<Policy> make_discounted_thompson(FamilyPtr family, SpacePtr space, double discount,
                                                 double ridge, double scale);
std::shared_ptr<Policy> make_greedy(FamilyPtr family, SpacePtr space);
std::shared_ptr<Policy> make_uniform(FamilyPtr family, SpacePtr space);

}  // namespace anyglm
