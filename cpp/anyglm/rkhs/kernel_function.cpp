#include "anyglm/rkhs/kernel_function.hpp"

#include <cmath>

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

std::string text_of(const VectorView& input) {
  constexpr Index kShown = 4;
  std::ostringstream text;
  for (Index j = 0; j < std::min(input.size(), kShown); ++j) text << (j ? ", " : "[") << input[j];
  text << (input.size() > kShown ? ", ...]" : "]");
  return text.str();
}

}  // namespace

RowMatrix evaluate_kernel(const KernelFunction& kernel, const RowsView& a, const RowsView& b) {
  RowMatrix gram(a.rows(), b.rows());
  kernel(a, b, gram);
  poll_interrupt(gram.size());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.rows(); ++j) {
      if (std::abs(gram(i, j)) <= kMaxMagnitude) continue;
      fail("the kernel gives ", gram(i, j), " for ", text_of(row_of(a, i)), " and ",
           text_of(row_of(b, j)), ": its values must be finite and at most ", kMaxMagnitude,
           " in size");
    }
  }
  return gram;
}

void check_symmetry(double there, double back, double size, const VectorView& a,
                    const VectorView& b) {
  if (std::abs(there - back) <= kMostKernelError * size) return;
  fail("the kernel is not symmetric: it gives ", there, " for ", text_of(a), " and ", text_of(b),
       ", but ", back, " in the other order");
}

void check_gram(const Eigen::Ref<const RowMatrix>& gram, const RowsView& inputs) {
  for (Index i = 0; i < gram.rows(); ++i) {
    if (gram(i, i) < 0) refuse_indefinite(row_of(inputs, i), gram(i, i));
    for (Index j = 0; j < i; ++j) {
      const double most = std::sqrt(gram(i, i)) * std::sqrt(gram(j, j)),
                   found = std::abs(gram(i, j));
      check_symmetry(gram(i, j), gram(j, i), std::max(most, found), row_of(inputs, i),
                     row_of(inputs, j));
      if (found <= most * (1 + kMostKernelError)) continue;
      fail("the kernel is not positive semi-definite: k(a, b) = ", gram(i, j),
           " is larger than sqrt(k(a, a) k(b, b)) = ", most, " at a = ", text_of(row_of(inputs, i)),
           " and b = ", text_of(row_of(inputs, j)));
    }
  }
}

void refuse_indefinite(const VectorView& input, double variance) {
  fail(
      "the kernel is not positive semi-definite, or not computed in double precision: it leaves "
      "a variance of ",
      variance, " at ", text_of(input));
}

}  // namespace anyglm
