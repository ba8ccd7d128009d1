// Arms as a policy's methods take them.
#pragma once

#include "anyglm/policies/policy.hpp"
#include "bindings/bindings.hpp"

namespace anyglm::bindings {

// Refuses a list that is empty or out of order, or that names an arm which is not there.
void check_available(const Available& available, Index arms);
// Refuses more picks than there are arms.
void check_picks(Index count, Index arms);

// Runs `work` on checked arms under the policy's lock, then passes on any warning. For a policy
// with a parameter for each action, one vector is the context of them all. A policy of
// dimension 0 takes arms of any length.
template <class Work>
void with_arms(Policy& policy, const Array& array, Work work) {
  const bool is_context = array.ndim() == 1 && policy.actions() > 0;
  const RowsView arms = is_context ? as_row_or_rows("context", array) : as_rows("arms", array);
  if (is_context) {
    check_vector("context", row_of(arms, 0), policy.dim() ? policy.dim() : arms.cols());
  } else {
    check_arms(arms, policy.dim() ? policy.dim() : arms.cols());
  }
  warn(locked(policy, [&] {
    if (is_context) {
      const RowMatrix repeated = arms.replicate(policy.actions(), 1);
      work(view(repeated));
    } else {
      work(arms);
    }
    return policy.take_warning();
  }));
}

}  // namespace anyglm::bindings
