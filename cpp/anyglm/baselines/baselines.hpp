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

// A rival whose bonus comes from an ellipsoid.
class EllipsoidalRival : public Rival {
 public:
  using Rival::Rival;

  virtual Ellipsoid ellipsoid() = 0;
};

// A rival with a band on each arm's mean.
class BandRival : public Rival {
 public:
  using Rival::Rival;

  virtual void band(const RowsView& arms, double* centres, double* half_widths) = 0;
};

enum class Preset { kTheory, kTuned };
enum class EmkWeights { kUniform, kBias };

std::shared_ptr<SublevelSet> make_ofulog_plus_set(SetSettings settings);
// The default ridge is d / S^2.
std::shared_ptr<SublevelSet> make_emk_set(SetSettings settings, EmkWeights weights,
                                          std::optional<double> ridge);

std::shared_ptr<EllipsoidalRival> make_ecolog(FamilyPtr family, SpacePtr space, double delta);
std::shared_ptr<EllipsoidalRival> make_glbomd(FamilyPtr family, SpacePtr space, double delta,
                                              Preset preset);
std::shared_ptr<EllipsoidalRival> make_glmucb(FamilyPtr family, SpacePtr space, double delta,
                                              double ridge);
std::shared_ptr<EllipsoidalRival> make_oful(FamilyPtr family, SpacePtr space, double delta,
                                            double ridge);
std::shared_ptr<EllipsoidalRival> make_rsglincb(FamilyPtr family, SpacePtr space, double delta,
                                                Index horizon, Preset preset);

// On the rows of a feature map. The default beta is the proven one.
std::shared_ptr<BandRival> make_lgpucb(FamilyPtr family, SpacePtr space, double delta, double ridge,
                                       std::optional<double> beta);

std::shared_ptr<Policy> make_thompson(FamilyPtr family, SpacePtr space, double ridge, double scale);
std::shared_ptr<Policy> make_evill(FamilyPtr family, SpacePtr space, double ridge, double scale);
std::shared_ptr<Policy> make_greedy(FamilyPtr family, SpacePtr space);
std::shared_ptr<Policy> make_uniform(FamilyPtr family, SpacePtr space);

}  // namespace anyglm
