// Rows that count the same units again: running totals, or a row that is the sum of the others.
//
// Running totals rise in every group, but so may growing traffic. What tells them apart is the
// noise. If a row of n units holds the m units of the row before, its rate moves by a variance
// of v (1/m - 1/n). If it is new, it differs from the rate of all N earlier units by a variance of
// v (1/n + 1/N). The evidence is the likelihood ratio of those two readings, taken on the
// difference of two groups so that a drifting baseline cancels.
#pragma once

#include <vector>

#include "anyglm/signs/sign.hpp"

namespace anyglm {

// What some series of rows say. Each flag is 0 or 1.
struct RepeatEvidence {
  double series = 0;
  double rising = 1;     // each rises throughout, enough to double a variance
  double from_zero = 1;  // each is about 1, 2, 3, ... times its first row
  double summed = 0;     // in one of them a row is the sum of the others
  double log_ratio = 0;
  double scale_free_log_ratio = 0;  // with v fitted to each reading

  void operator+=(const RepeatEvidence& other);
  Sign sign() const;
};

class RepeatWatch {
 public:
  explicit RepeatWatch(Index groups) : groups_(groups) {}

  void add(Index group, double total, double units);
  RepeatEvidence evidence(ResponseKind kind) const;

  void archive(Archive& archive);

  struct Row {
    double units = 0, total = 0;
  };

 private:
  struct Sums {
    Row all, largest;
    double rows = 0;
  };
  struct Series {
    Sums sums;
    std::vector<Row> first_rows;
  };

  std::vector<Series> groups_;
};

}  // namespace anyglm
