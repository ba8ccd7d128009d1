#include "anyglm/likelihood/compaction.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>

#include "anyglm/common/random.hpp"
#include "anyglm/kernel/dispatch.hpp"

template <>
struct Eigen::NumTraits<anyglm::DoubleDouble> : GenericNumTraits<anyglm::DoubleDouble> {
  enum { IsSigned = 1 };
};

namespace anyglm {
namespace {

std::uint64_t bits_of(double value) {
  value += 0.0;  // -0 becomes 0
  std::uint64_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

std::uint64_t hash_features(const RowStore& rows, Index i) {
  std::uint64_t hash = 0;
  rows.for_each_entry(i, [&](Index j, double value) {
    const std::uint64_t bits = bits_of(value);
    hash += (bits ^ bits >> 29) * (0x9e3779b97f4a7c15 * (2 * j + 1) ^ std::uint64_t(j) << 33);
    hash ^= hash >> 31;
  });
  return hash * 0xbf58476d1ce4e5b9;
}

// Open addressing over row numbers.
class RowIndex {
 public:
  RowIndex(const RowStore& rows, Index capacity)
      : rows_(rows), slots_(capacity + capacity / 2 + 1, kFree) {}

  // The first row seen with row i's features.
  Index first_like(Index i, std::uint64_t hash) {
    for (std::size_t slot = (hash >> 32) * slots_.size() >> 32;; ++slot) {
      if (slot == slots_.size()) slot = 0;
      if (slots_[slot] == kFree) return slots_[slot] = std::uint32_t(i);
      if (rows_.same_features(slots_[slot], i)) return slots_[slot];
    }
  }

 private:
  static constexpr std::uint32_t kFree = ~0u;
  const RowStore& rows_;
  std::vector<std::uint32_t> slots_;
};

// A quick count of repeated rows. Equal rows have equal projections and so set the same bit;
// collisions only make the count too high.
Index repeats_at_most(const RowStore& rows) {
  Vector direction(rows.dim());
  Random random;
  for (double& entry : direction) entry = 1 + random.uniform();
  std::vector<std::uint64_t> seen(rows.size() / 4 + 1);
  double projections[RowStore::kChunkRows];
  Index repeats = 0;
  for (Index begin = 0; begin < rows.size(); begin += RowStore::kChunkRows) {
    const kernel::Rows span = rows.span_from(begin);
    kernel::active().predict(span, direction.data(), nullptr, projections, nullptr);
    for (int i = 0; i < span.end; ++i) {
      std::uint64_t hash = bits_of(projections[i]);
      hash = (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9;
      std::uint64_t& word = seen[(hash >> 32) * seen.size() >> 32];
      const std::uint64_t bit = std::uint64_t(1) << (hash >> 26 & 63);
      repeats += (word & bit) != 0;
      word |= bit;
    }
  }
  return repeats;
}

}  // namespace

Compaction merge_repeats(RowStore& rows) {
  const Index size = rows.size();
  if (8 * repeats_at_most(rows) < size) return {};
  std::vector<std::uint32_t> target(size);
  Index distinct = 0;
  {
    RowIndex index(rows, size);
    for (Index i = 0; i < size; ++i) {
      const Index first = index.first_like(i, hash_features(rows, i));
      target[i] = first == i ? std::uint32_t(distinct++) : target[first];
    }
  }
  if (8 * (size - distinct) < size) return {};

  // Compensated sums, so that a merge rounds once however many rows it joins.
  std::vector<double> lost(2 * distinct);
  Compaction result{true, false};
  Index placed = 0;
  for (Index i = 0; i < size; ++i) {
    if (target[i] == placed) {
      rows.move_row(i, placed++);
      continue;
    }
    for (Index k = 0; k < 2; ++k) {
      double& total = rows.total(target[i], k);
      const double a = total, b = rows.total(i, k), from_b = (total = a + b) - a;
      const double error = (a - (total - from_b)) + (b - from_b);
      lost[2 * target[i] + k] += error;
      result.rounded |= error != 0;
    }
  }
  for (Index i = 0; i < 2 * distinct; ++i) rows.total(i / 2, i % 2) += lost[i];
  rows.truncate(distinct);
  return result;
}

template <class Real>
void triangularize(RowStore& rows, Index begin) {
  const Index size = rows.size() - begin, dim = rows.dim();
  Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic> table(size, dim + 1);
  Vector x(dim);
  for (Index i = 0; i < size; ++i) {
    const Real root = sqrt(Real(rows.w(begin + i)));
    for (Index j = 0; j < dim; ++j) table(i, j) = root * rows.at(begin + i, j);
    table(i, dim) = root * rows.r(begin + i);
  }
  for (Index k = 0; k <= dim; ++k) {  // Householder reflections
    auto column = table.col(k).tail(size - k);
    const Real length = std::signbit(double(column[0])) ? -column.norm() : column.norm();
    if (abs(length) > 1e-140) {
      column[0] += length;
      for (Index j = k + 1; j <= dim; ++j) {
        auto other = table.col(j).tail(size - k);
        other -= column * (column.dot(other) / (length * column[0]));
      }
    }
    column.setZero();
    column[0] = -length;
  }
  rows.truncate(begin);
  for (Index i = 0; i <= dim; ++i) {
    for (Index j = 0; j < dim; ++j) x[j] = double(table(i, j));
    rows.append(x.data(), 1, double(table(i, dim)));
  }
}

template void triangularize<double>(RowStore&, Index);
template void triangularize<Wide>(RowStore&, Index);

}  // namespace anyglm
