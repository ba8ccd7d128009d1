// Arms as a policy's methods take them.
#pragma once

#include "anyglm/policies/policy.hpp"
#include "bindings/bindings.hpp"

namespace anyglm::bindings {

// Runs `work` on checked arms under the policy's lock, then passes on any warning. For a policy
// with a parameter for each action, one vector is the context of them all.
template <class Work>
void with_arms(Policy& policy, const Array& array, Work work) {
  const bool is_context = array.ndim() == 1 && policy.actions() > 0;
  const RowsView arms = is_context ? as_row_or_rows("context", array) : as_rows("arms", array);
  if (is_context) {
    check_vector("context", row_of(arms, 0), policy.dim());
  } else {
    check_arms(arms, policy.dim());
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
