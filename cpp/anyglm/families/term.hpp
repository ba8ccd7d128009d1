// A term is the loss of one stored row, w m(z) - r z, for an m that the kernel has formulas for.
// Several families may share one. Nothing here has a default, so a term that leaves a case out does
// not compile.
#pragma once

#include "anyglm/common/types.hpp"
#include "anyglm/common/wide.hpp"
#include "anyglm/kernel/kernel.hpp"

namespace anyglm {

// The exposure and response of a stored row.
struct TermRow {
  double w, r;
};

class Term {
 public:
  struct WideLoss {
    Wide loss;           // less its saturated value
    Wide residual;       // the derivative in z
    Wide loss_size;      // bounds what was added to get the loss
    Wide residual_size;  // and the residual
  };

  struct MeanRange {
    double low, high;
    bool overflows = false;  // `high` is then the logarithm of the largest mean, which dwarfs any r
  };

  virtual ~Term() = default;

  virtual const kernel::Passes& passes(const kernel::Table& table) const = 0;

  // Whether m(z) = z^2 / 2. Such rows store r / w and fold into triangular factors; others merge
  // where their features repeat.
  virtual bool is_quadratic() const = 0;

  // Writes m, m' and m'' at one z. Any output may be null.
  virtual void evaluate(double z, double* m, double* mean, double* slope) const = 0;

  // m''' / m'' where m' is `mean`.
  virtual double skew(double mean) const = 0;

  // m' at the two ends of centre +- reach.
  virtual MeanRange mean_range(double centre, double reach) const = 0;

  // The least loss of a stored row over all z.
  virtual Wide saturated_loss(Wide w, Wide r) const = 0;

  // A stored row in extended precision, in a form in which nothing large cancels.
  virtual WideLoss wide_loss(Wide z, Wide w, Wide r, double dispersion) const = 0;

  // About the curvature of a stored row where it is fitted well, and at least that of one event.
  virtual double stiffness(TermRow row) const = 0;

 protected:
  // Where the fit is exact the residual is 0, and this share of w |z| covers the square of z's
  // rounding.
  static constexpr double kExactFitShare = 1e-16;
};

const Term& logistic_term();     // m(z) = log(1 + e^z), in bernoulli.cpp
const Term& square_term();       // m(z) = z^2 / 2, in gaussian.cpp
const Term& exponential_term();  // m(z) = e^z, in poisson.cpp

}  // namespace anyglm
