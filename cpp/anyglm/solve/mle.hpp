// The constrained maximum-likelihood estimate, argmin of L over the space, solved from scratch.
// The result depends on the stored rows alone.
#pragma once

#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/solve/aligned_problem.hpp"
#include "anyglm/solve/tuning.hpp"
#include "anyglm/spaces/space.hpp"
#include "anyglm/subproblem/model_step.hpp"

namespace anyglm {

struct AlignedFit;

struct Fit {
  Expansion<kAnyDim> point;
  Bracket least_loss;  // less the likelihood's offset
  std::vector<Index> faces;
  mutable std::shared_ptr<const AlignedFit> aligned = nullptr;  // made when first needed
};

struct AlignedFit {
  AlignedProblem problem;
  Fit fit;
  Vector theta;        // its MLE, turned back
  Bracket least_loss;  // of the original problem

  AlignedFit(const Likelihood& likelihood, const Space& space);
};

// By how much the aligned problem's bounds on a loss near this one may be off in the original.
double alignment_error(const Likelihood& likelihood, const Space& space, double loss);

const AlignedFit& aligned_fit(const Likelihood& likelihood, const Space& space, const Fit& fit);

// Losses of about this size that differ by less count as equal when the least norm is chosen.
inline double negligible_loss(double size) { return tuning::mle::kEqualLoss * std::min(1.0, size); }

// Of several minimisers, the one of least norm.
Fit fit_mle(const Likelihood& likelihood, const Space& space);

// Evaluates `point` at the origin if the space holds it, and otherwise somewhere with a finite
// loss.
void move_to_start(const Likelihood& likelihood, const Space& space, Expansion<kAnyDim>& point);

}  // namespace anyglm
