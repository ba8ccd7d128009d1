// Signs that earlier rows foretell a row's noise, which voids a bet. They only raise warnings.
#pragma once

#include "anyglm/focused/row_log.hpp"

namespace anyglm {

// For Bernoulli rows: whether each holds successes alone or failures alone, far beyond chance.
bool is_frequency_table(const RowLog& rows, double least_loss);

// Whether neighbours' scores agree far beyond chance. Under the model they are uncorrelated.
bool looks_sorted(const RowLog& rows, const Family& family, const Vector& mle);

}  // namespace anyglm
