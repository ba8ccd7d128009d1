// The signs of a fitted model, which keeps its rows and so can read them all at each look.
#pragma once

#include "anyglm/signs/split_shift.hpp"

namespace anyglm {

Sign rate_sign(const VectorView& totals, const VectorView& units, ResponseKind kind);

struct GroupSigns {
  Sign repeats;
  bool split_shift;
};

// `codes` puts each row in a group 0, 1, ... `variance` is that of a score with information 1.
GroupSigns group_signs(const VectorView& codes, const ScoredRows& rows, ResponseKind kind,
                       double variance);

}  // namespace anyglm
