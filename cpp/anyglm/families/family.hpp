// A family is the law of a response r, the total over an exposure w, given z = x.theta. Up to a
// constant its negative log density is one term,
//
//   (W m(z') - R z') / g,    z' = sign z + shift,    (W, R) = term_row(w, r),    m convex.
//
// A canonical family has z' = z and (W, R) = (w, r); its mean is m' and its variance g m''.
// Each family is one unit of this folder and one line of table.inc. What it must say is pure
// virtual, so a family that leaves something out does not compile.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "anyglm/common/errors.hpp"
#include "anyglm/common/random.hpp"
#include "anyglm/families/term.hpp"

namespace anyglm {

class Family {
 public:
  struct Traits {
    const char* name;
    const Term* term;                        // null if the user supplies m
    double dispersion;                       // g
    std::optional<double> self_concordance;  // R, with |m'''| <= R m''
    bool whole_line;                         // m is finite for every z
    bool known_dispersion = true;            // if not, g = 1 stands in for it
  };

  struct Mapping {
    double sign, shift;
  };

  // The loss of one row, times g, and its two derivatives in z.
  struct RowLoss {
    double value, first, second;
    double size;  // of the summands of `value`
  };

  // A canonical family has no mapping.
  Family(const Traits& traits, std::optional<Mapping> mapping);
  virtual ~Family() = default;

  const Traits& traits() const { return traits_; }
  const char* name() const { return traits_.name; }
  const Term* term() const { return traits_.term; }
  double dispersion() const { return traits_.dispersion; }
  const std::optional<double>& self_concordance() const { return traits_.self_concordance; }
  bool whole_line() const { return traits_.whole_line; }
  bool known_dispersion() const { return traits_.known_dispersion; }

  bool is_custom() const { return !term(); }
  bool is_quadratic() const { return quadratic_; }
  bool is_canonical() const { return !mapping_; }
  Mapping mapping() const { return mapping_.value_or(Mapping{1, 0}); }

  // R, or an error that says `user` needs it.
  double require_self_concordance(const char* user) const;

  // An error that says `user` needs g, if it is unknown.
  void require_dispersion(const char* user) const;

  // Writes the log-partition, the mean mu and mu' at each z. Any output may be null.
  virtual void evaluate(const double* z, Index count, double* log_partition, double* mean,
                        double* slope) const = 0;
  double log_partition(double z) const;
  double mean(double z) const;
  double slope(double z) const;

  // Of one response, given mu and mu'.
  virtual double variance(double mean, double slope) const = 0;

  // Refuses a finite response that the family cannot have produced over an exposure w > 0.
  virtual void check_response(Index row, double w, double r) const = 0;

  // Proportional to (w, r), and each part right to one epsilon.
  virtual TermRow term_row(double w, double r) const = 0;

  // About how large the parts are that cancel in a term near a good fit.
  virtual double cancelling_size(TermRow row) const = 0;

  // One response with mean mu(z). It is a function of `noise`, one random word, so that policies
  // which play different arms still meet the same luck.
  virtual double sample(double z, double mean, std::uint64_t noise) const = 0;

  RowLoss row_loss(double z, double w, double r) const;

 protected:
  template <class... Reason>
  [[noreturn]] static void refuse_response(Index row, double r, Reason... reason) {
    fail("r is ", r, " in row ", row, ": ", reason...);
  }

 private:
  Traits traits_;
  std::optional<Mapping> mapping_;
  bool quadratic_;
};

class CanonicalFamily : public Family {
 public:
  explicit CanonicalFamily(const Traits& traits) : Family(traits, std::nullopt) {}

  double variance(double, double slope) const final { return dispersion() * slope; }
  TermRow term_row(double w, double r) const final { return {w, r}; }

 protected:
  // `evaluate` by a term whose type is known, so that its formulas are inlined.
  template <class Exact>
  static void evaluate_by(const Exact& term, const double* z, Index count, double* m, double* mean,
                          double* slope) {
    const auto at = [](double* values, Index i) { return values ? values + i : nullptr; };
    for (Index i = 0; i < count; ++i) term.evaluate(z[i], at(m, i), at(mean, i), at(slope, i));
  }
};

// The base of a family whose m, m' and m'' the user supplies. It takes any finite response.
class CustomFamily : public CanonicalFamily {
 public:
  CustomFamily(double dispersion, std::optional<double> self_concordance, bool whole_line)
      : CanonicalFamily({"CustomFamily", nullptr, dispersion, self_concordance, whole_line}) {}

  void check_response(Index, double, double) const final {}
  double cancelling_size(TermRow) const final { return 0; }  // it has no extended precision
};

using FamilyPtr = std::shared_ptr<const Family>;

// For results that are proved for one family alone.
inline bool is_bernoulli(const Family& family) {
  return family.is_canonical() && family.term() == &logistic_term();
}

}  // namespace anyglm
