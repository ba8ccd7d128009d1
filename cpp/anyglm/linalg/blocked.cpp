#include "anyglm/linalg/blocked.hpp"

#include <algorithm>
#include <cmath>

#include "anyglm/kernel/dispatch.hpp"

namespace anyglm {
namespace {

// Ranges are halved down to a leaf. A triangle is covered by strips, which waste their corners.
constexpr Index kLeaf = 8, kStrip = 96;

Index middle_of(Index begin, Index end) {
  return begin + (end - begin + kLeaf) / (2 * kLeaf) * kLeaf;
}

// Finishes columns `begin` to `end`, from which all earlier ones have been subtracted. Their rows
// above the diagonal then hold D L'.
bool factorize_columns(Matrix& m, const Vector& diagonal, Index begin, Index end) {
  const Index n = m.rows();
  if (end - begin <= kLeaf) {
    for (Index j = begin; j < end; ++j) {
      subtract_product(m.block(j, begin, n - j, j - begin), m.block(begin, j, j - begin, 1),
                       m.block(j, j, n - j, 1));
      if (!(m(j, j) > kEpsilon * std::abs(diagonal[j]))) return false;
      for (Index i = j + 1; i < end; ++i) m(j, i) = m(i, j);
      m.col(j).tail(n - j - 1) *= 1 / m(j, j);
    }
    double pivots[kLeaf];
    for (Index j = begin; j < end; ++j) pivots[j - begin] = m(j, j);
    for (Index i = end; i < n; ++i) {
      for (Index j = begin; j < end; ++j) m(j, i) = m(i, j) * pivots[j - begin];
    }
    return true;
  }
  const Index middle = middle_of(begin, end), depth = middle - begin;
  if (!factorize_columns(m, diagonal, begin, middle)) return false;
  for (Index j = middle; j < end; j += kStrip) {
    const Index width = std::min(kStrip, end - j);
    subtract_product(m.block(j, begin, n - j, depth), m.block(begin, j, depth, width),
                     m.block(j, j, n - j, width));
  }
  return factorize_columns(m, diagonal, middle, end);
}

// Forward substitution for rows `begin` to `end` of L X = I, likewise.
void invert_rows(const Matrix& factor, Matrix& x, Index begin, Index end) {
  if (end - begin <= kLeaf) {
    for (Index j = 0; j < end; ++j) {
      double* column = &x(0, j);
      for (Index i = begin + 1; i < end; ++i) {
        double total = column[i];
        for (Index k = begin; k < i; ++k) total -= factor(k, i) * column[k];
        column[i] = total;
      }
    }
    return;
  }
  const Index middle = middle_of(begin, end);
  invert_rows(factor, x, begin, middle);
  for (Index j = 0, width; j < middle; j += width) {
    width = j < begin ? begin : std::min(kStrip, middle - j);
    const Index first = std::max(begin, j);
    subtract_product(factor.block(middle, first, end - middle, middle - first),
                     x.block(first, j, middle - first, width),
                     x.block(middle, j, end - middle, width));
  }
  invert_rows(factor, x, middle, end);
}

}  // namespace

void subtract_product(const ConstPanel& a, const ConstPanel& b, Panel c) {
  kernel::active().subtract_product({int(c.rows()), int(c.cols()), int(a.cols()), a.data(),
                                     b.data(), c.data(), a.outerStride(), b.outerStride(),
                                     c.outerStride()});
}

bool factorize_blocked(Matrix& matrix) {
  const Index n = matrix.rows();
  if (!factorize_columns(matrix, matrix.diagonal(), 0, n)) return false;
  for (Index begin = 0; begin < n; begin += kLeaf) {
    for (Index i = begin + 1; i < n; ++i) {
      for (Index j = begin; j < std::min(i, begin + kLeaf); ++j) matrix(j, i) = matrix(i, j);
    }
  }
  return true;
}

void solve_blocked(const Matrix& factor, const Vector& reciprocals, Vector& v) {
  kernel::active().solve_factored(factor.data(), reciprocals.data(), int(v.size()), v.data());
}

void invert_blocked(const Matrix& factor, Matrix& inverse) {
  inverse.setIdentity(factor.rows(), factor.rows());
  invert_rows(factor, inverse, 0, factor.rows());
}

}  // namespace anyglm
