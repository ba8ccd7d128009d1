// Brackets on h(x) for Bernoulli rows in a very wide ball. On that scale a row is a wall, flat on
// one side and linear on the other, and no quadratic model sees the walls ahead. Its dual is tame.
// With E the binary entropy, log(1 + e^z) >= p z + E(p), so for any lam >= 0 and p_s in [0, 1]
//
//   h(x) <= lam (U - sum w E(p)) + S ||v||,      v = x - lam sum (w p - r) x_s.
//
// A sweep lowers this in each p_s in turn, at O(d) a row, as in dual coordinate descent for
// logistic regression (Yu, Huang and Lin, 2011). The way to S v / ||v|| gives the lower end.
#pragma once

#include <vector>

#include "anyglm/common/random.hpp"
#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/solve/level.hpp"
#include "anyglm/spaces/space.hpp"

namespace anyglm {

class DualSweeps {
 public:
  DualSweeps(const Likelihood& likelihood, const Space& space);

  // Starts on new arms or a new set.
  void begin() { ++climb_; }

  // Whether to try an arm of this length, whose value is known to be at most `upper`.
  bool suits(double length, double upper) const;

  // Narrows `value` by some sweeps, fewer once it is below `enough`. False if more will not pay.
  bool refine(Index arm, const VectorView& x, const Sublevel<kAnyDim>& set, double enough,
              Bracket& value, double& estimate);

 private:
  struct Row {
    double w, r, squared_norm;
  };
  struct Multiplier {
    double p = 0, logit = 0;
    double force = 0;  // lam (w p - r), as it is in v
  };
  struct Search {
    Index climb = -1, arm = -1;
    std::vector<Multiplier> rows;
    Vector v;
    double lam, rate, last_excess;
    double moved, updates;  // ||x|| + sum |change of a force| ||x_s||, and the count of changes
    int sweeps;
  };

  void copy_rows();
  Search& search_for(Index arm, const VectorView& x);
  double sweep(Search& search, double level);
  void raise(const Search& search, const VectorView& x, const Sublevel<kAnyDim>& set,
             Bracket& value);

  const Likelihood& likelihood_;
  const Space& space_;
  Index climb_ = 0, rows_seen_ = -1;
  std::vector<double> features_;  // row by row
  std::vector<Row> rows_;
  double total_size_ = 0;  // sum w ||x_s||
  std::vector<int> order_;
  Random random_;
  std::vector<Search> searches_;
  double usual_lam_ = 0.1;  // times a row's length over the arm's
  Expansion<kAnyDim> point_;
};

}  // namespace anyglm
