// Signs in the data that a guarantee's assumptions do not hold. A sign withholds a verdict and
// never changes an interval, so the guarantee rests on none of the thresholds in this folder.
#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "anyglm/common/archive.hpp"

namespace anyglm {

// Sound data may show a faint sign by chance, so it counts only where there would be a verdict.
enum class Sign { kNone, kFaint, kClear };

// What one unit's response can be.
struct ResponseKind {
  bool counts;  // a whole number, as a rule
  double most;  // may be infinite
};

// The z score of a scaled chi-square with mean 1 and standard deviation `spread`. Wilson and
// Hilferty's cube root makes it nearly normal.
inline double chi_square_score(double ratio, double spread) {
  return 3 * (std::cbrt(ratio) - 1) / spread;
}
inline constexpr double kBeyondChance = 3.5;

// A struct of doubles as one field. A state that lacks the field leaves the struct as it is.
template <class Doubles>
void archive_sums(Archive& archive, const std::string& name, Doubles& sums) {
  std::array<double, sizeof(Doubles) / sizeof(double)> flat;
  static_assert(std::is_trivially_copyable_v<Doubles> && sizeof(flat) == sizeof(Doubles));
  if (archive.reading() && !archive.has(name)) return;
  std::memcpy(flat.data(), &sums, sizeof(flat));
  archive.field(name, flat.data(), Index(flat.size()));
  std::memcpy(static_cast<void*>(&sums), flat.data(), sizeof(flat));
}

}  // namespace anyglm
