// The problems of BallSolver in a space with faces, by a primal active-set method. On one face the
// space is a ball of lower dimension, so each iteration is a BallSolver problem.
#pragma once

#include "anyglm/spaces/space.hpp"
#include "anyglm/subproblem/model_step.hpp"

namespace anyglm {

// q(D) = gradient.D + D' hessian D / 2 around theta, which is in the space. `hessian` is definite.
struct FaceModel {
  const Space& space;
  const Vector& theta;
  const Vector& gradient;
  const Matrix& hessian;
};

void minimize_on_faces(const FaceModel& model, ModelStep<kAnyDim>& out);

// False if no point of the space has q <= slack.
bool maximize_on_faces(const FaceModel& model, const Vector& x, double slack,
                       ModelStep<kAnyDim>& out);

}  // namespace anyglm
