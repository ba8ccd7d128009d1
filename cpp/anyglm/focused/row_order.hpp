// A bet's weights come from the earlier rows, so those must not foretell a row's noise. The joint
// set does not rest on the order, and its interval is given in place of the bet's if they do.
#pragma once

#include "anyglm/focused/row_log.hpp"

namespace anyglm {

// Whether the rows seem to be sorted or grouped by their response. `least_loss` is that of the MLE.
bool rows_foretell_noise(const RowLog& rows, const Family& family, const Vector& mle,
                         double least_loss);

}  // namespace anyglm
