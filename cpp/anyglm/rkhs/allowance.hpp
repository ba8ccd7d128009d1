// How far L(theta) can lie above the loss of the true function, whose value in row s is within
// e_s = S eps_s of z_s = phi_s.theta. By convexity that is at most sum e_s |l_s'(z_s)|, for which
// the lesser of two bounds is taken:
//
//   sum e_s max {|l_s'(z)| : |z| <= S ||phi_s||}    and    rho D + sqrt(2 D sum e^2 V).
//
// In the second, rows at one input form a group, and D is L(theta) less the groups' least losses.
// For Gaussian rows rho = 0 and V = w / g; for others rho = max e and V is the term's response.
// Where rows repeat it grows as the root of their number. docs/theory/kernels.md derives both.
#pragma once

#include <map>
#include <vector>

#include "anyglm/common/archive.hpp"
#include "anyglm/families/batch.hpp"

namespace anyglm {

class Allowance {
  using Groups = std::map<std::vector<double>, TermRow>;

  struct Sums {
    Index rows = 0;
    double slopes = 0;  // the first bound
    double spread = 0;  // sum e^2 V
    double rho = 0;
    Wide saturated = 0;  // the groups' least losses
    double size = 0;     // of what was added to get them
  };

 public:
  // The effect of some rows, which can be applied without fail.
  struct Change {
    Sums sums;
    Groups groups;
  };

  Allowance(const Family& family, double bound, Index dim)
      : family_(family), bound_(bound), dim_(dim) {}

  // For checked rows (phi, eps), whose origins are their inputs.
  Change prepare(const Batch& batch) const;
  void apply(Change& change) noexcept;

  // Given that the true function's loss is at most `level`, no offset taken off.
  double above(Wide level) const;

  void archive(Archive& archive);

 private:
  Wide least_loss(TermRow row) const;
  double steepest(double reach, double w, double r) const;

  const Family& family_;
  double bound_;
  Index dim_;
  Sums sums_;
  Groups groups_;
};

}  // namespace anyglm
