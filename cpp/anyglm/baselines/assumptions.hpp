// What the rivals' analyses assume, and the constants that they take from the family.
// `user` names the rival in an error.
#pragma once

#include "anyglm/families/batch.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

void require_bernoulli(const char* user, const Family& family);
void require_sub_gaussian(const char* user, const Family& family);  // Bernoulli or Gaussian
void require_whole_line(const char* user, const Family& family);
void require_ball(const char* user, const Space& space);

// These three take checked rows. A row with exposure 0 is no row, and always passes.
void require_unit_norm(const char* user, const Batch& batch);
void require_unit_exposure(const char* user, const Batch& batch);
// A whole number of trials stands for that many repeated rows.
void require_whole_exposure(const char* user, const Batch& batch);

// Refuses checked rows at which a custom family is not finite all over the space: no later fit
// could succeed.
void require_finite_loss(const Family& family, const Space& space, const Batch& batch);

// c and C: the least and greatest mu' on [-S, S]. Refuses an S that makes C absurd.
Bracket slope_range(const char* user, const Family& family, double radius);
// Refuses one that makes kappa = 1 / c absurd too.
Bracket invertible_slope_range(const char* user, const Family& family, double radius);

// sigma: 1/2 for Bernoulli rewards, and otherwise sqrt(g).
double noise_scale(const Family& family);

}  // namespace anyglm
