// Errors that name their cause, and the limits past which input is refused.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

#include "anyglm/common/types.hpp"

namespace anyglm {

inline constexpr Index kMaxDim = 2'000;
inline constexpr Index kMaxArms = 10'000'000;
inline constexpr Index kMaxStoredRows = 2'000'000'000;
inline constexpr Index kMaxHorizon = 1'000'000'000;
// Products of a few such numbers and their squares stay finite.
inline constexpr double kMaxMagnitude = 1e30;

// The data reject every parameter.
class EmptySetError : public std::runtime_error {
 public:
  EmptySetError()
      : std::runtime_error(
            "the confidence set is empty: the data reject every parameter in the space, so the "
            "model is wrong or the space is too small") {}
};

template <class Error = std::invalid_argument, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
  std::ostringstream message;
  message.precision(12);
  (message << ... << parts);
  throw Error(message.str());
}

// Refuses a value outside [1 / kMaxMagnitude, kMaxMagnitude].
void check_positive(const char* name, double value);
void check_delta(double delta);
// Refuses a wrong number of columns, and entries that are not finite or beyond kMaxMagnitude.
void check_rows(const char* name, const RowsView& rows, Index dim);
void check_entry(const char* name, double value, Index row, Index column);
void check_vector(const char* name, const VectorView& vector, Index dim);
// As check_rows, and there must be between 1 and kMaxArms rows.
void check_arms(const RowsView& arms, Index dim);

}  // namespace anyglm
