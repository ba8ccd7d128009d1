// A user's kernel k, and the checks that each matrix of its values must pass.
#pragma once

#include <functional>

#include "anyglm/common/types.hpp"

namespace anyglm {

// Fills `gram`, which has its shape, with k(a_i, b_j).
using KernelFunction = std::function<void(const RowsView& a, const RowsView& b, RowMatrix& gram)>;

// Inputs go to the kernel this many at a time: k(x, x) costs a whole square block.
inline constexpr Index kKernelBlock = 128;

// An error of this share of the kernel's size is a fault of the kernel, and not its rounding.
inline constexpr double kMostKernelError = 1e-6;

// k(a_i, b_j), all finite.
RowMatrix evaluate_kernel(const KernelFunction& kernel, const RowsView& a, const RowsView& b);

// `there` is k(a, b) and `back` is k(b, a).
void check_symmetry(double there, double back, double size, const VectorView& a,
                    const VectorView& b);

// The same for all pairs of some inputs, which must also have k(a, b)^2 <= k(a, a) k(b, b).
void check_gram(const Eigen::Ref<const RowMatrix>& gram, const RowsView& inputs);

// For an input at which the kernel leaves a negative variance.
[[noreturn]] void refuse_indefinite(const VectorView& input, double variance);

}  // namespace anyglm
