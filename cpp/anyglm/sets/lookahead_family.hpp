// The mixture takes rows in one at a time, but a user's functions must be called on blocks. This
// stands in for such a family, and answers from values that it worked out ahead for the rows that
// wait. A value is used only at the very z it was made for, so it changes no result.
#pragma once

#include "anyglm/likelihood/likelihood.hpp"

namespace anyglm {

class LookaheadFamily final : public CustomFamily {
 public:
  explicit LookaheadFamily(FamilyPtr family);

  // Call this before each row goes into `taken`. `rows` holds it and those after it.
  void foresee(const Batch& rows, const Vector& theta, const Likelihood& taken) const;

  void evaluate(const double* z, Index count, double* log_partition, double* mean,
                double* slope) const override;

  double sample(double z, double mean, std::uint64_t noise) const override {
    return family_->sample(z, mean, noise);
  }

 private:
  FamilyPtr family_;
  // Guarded by the lock of the set that owns this.
  mutable Vector theta_;
  mutable Matrix values_;  // z, m, mu and mu' for each row from `first_row_` on
  mutable Index first_row_ = 0, current_ = 0;
};

}  // namespace anyglm
