// What a focused interval needs of a family: its bet, and how far its mean can bend.
#pragma once

#include <memory>

#include "anyglm/betting/ledger.hpp"
#include "anyglm/families/family.hpp"

namespace anyglm {

class ResponseLaw {
 public:
  virtual ~ResponseLaw() = default;

  // Refuses, by name, a family that has no betting bound.
  static std::unique_ptr<const ResponseLaw> of(const Family& family);

  // A weight of this size is 1 to the ledger.
  virtual double weight_unit() const = 0;
  virtual void bet(Ledger& ledger, double weight, double guess, double w, double r) const = 0;

  // mu'', given mu and mu'.
  virtual double bend(double mean, double slope) const = 0;

  // For |y| <= reach:   m(z + y) - m(z) - mu y >= least_curvature y^2 / 2,
  //                     |mu(z + y) - mu - mu' y - mu'' y^2 / 2| <= bend_error y^2 / 2.
  virtual double least_curvature(double z, double slope, double reach) const = 0;
  virtual double bend_error(double z, double slope, double reach) const = 0;
};

}  // namespace anyglm
