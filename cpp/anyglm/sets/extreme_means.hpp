// A custom family must be finite wherever the space lets a row's predictor go.
#pragma once

#include "anyglm/families/batch.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

// Column i holds mu at the ends of an interval that holds x_i.theta over the space. A row for which
// the family is not finite there is refused; being convex, it is then finite between.
Matrix extreme_means(const Family& family, const Space& space, const Batch& batch);

}  // namespace anyglm
