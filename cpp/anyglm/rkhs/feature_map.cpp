#include "anyglm/rkhs/feature_map.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/rkhs/pivots.hpp"

namespace anyglm {
namespace {

// Where the points show that the kernel rounds worse than assumed, the nugget grows by this factor.
constexpr double kNuggetGrowth = 4;
// Exact values would leave each point the whole nugget. They must leave this share of it.
constexpr double kNuggetKept = 0.5;

// How many nuggets a saved value of the kernel may be off by, and how many times kMostKernelError
// the nugget or a negative variance may reach.
constexpr double kLeeway = 16;

// No product goes through more than four roundings of a double, however long the vectors are.
Wide blocked_dot(const double* a, const double* b, Index size) {
  Wide sum = 0;
  Index i = 0;
  for (; i + 8 <= size; i += 8) {
    const auto two = [&](Index j) {
      return Eigen::Map<const Vec<2>>(a + i + j).cwiseProduct(Eigen::Map<const Vec<2>>(b + i + j));
    };
    sum += ((two(0) + two(2)) + (two(4) + two(6))).sum();
  }
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

// An entry of L L' errs, relative to sqrt(k(a, a) k(b, b)), by 2 epsilon in `blocked_dot` and by
// assumption 2 in the kernel, and rank + 1 entries make a row. The fifth covers the root on the
// diagonal, and leaves enough that t is at least sqrt(epsilon) S / 4.
double least_nugget(Index rank) {
  const double accumulated = double(rank / 8 + 8) * kWideEpsilon;
  return double(rank + 1) * (5 * kEpsilon + accumulated);
}

bool precedes(const VectorView& a, const VectorView& b) {
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
}

std::vector<Index> sorted_places(const RowsView& rows) {
  std::vector<Index> places(rows.rows());
  std::iota(places.begin(), places.end(), 0);
  std::stable_sort(places.begin(), places.end(),
                   [&](Index a, Index b) { return precedes(row_of(rows, a), row_of(rows, b)); });
  return places;
}

[[noreturn]] void refuse_other_kernel(double found, double expected) {
  fail("the kernel is not the one that the features were made with: it gives ", found,
       " where that one gave ", expected);
}

}  // namespace

FeatureMap::FeatureMap(KernelFunction kernel, const RowsView& points, double cutoff)
    : kernel_(std::move(kernel)),
      points_(points),
      pivots_(choose_pivots(kernel_, points, cutoff)),
      nugget_(least_nugget(rank())) {
  sorted_ = sorted_places(points);
  const RowMatrix gram = pivot_gram();
  last_gram_ = gram.row(rank() - 1);
  while (!(factorize(gram) && tabulate())) {
    nugget_ *= kNuggetGrowth;
    if (nugget_ < kLeeway * kMostKernelError) continue;
    fail(
        "the kernel is not positive semi-definite on the points, or not computed in double "
        "precision");
  }
}

FeatureMap::FeatureMap(KernelFunction kernel, const RowsView& points, Archive& saved)
    : kernel_(std::move(kernel)), points_(points) {
  check_points(points);
  sorted_ = sorted_places(points);
  std::vector<double> places;
  saved.field("pivots", places);
  const Index count = Index(places.size());
  if (count < 1 || count > std::min(kMaxRank, kMaxFeatureEntries / points.rows())) {
    Archive::damaged("pivots");
  }
  for (double place : places) {
    if (!(place >= 0 && place < double(points.rows()))) Archive::damaged("pivots");
    pivots_.push_back(Index(place));
  }
  saved.field("nugget", nugget_);
  if (!(nugget_ > 0 && nugget_ < 1)) Archive::damaged("nugget");
  factor_.resize(count, count);
  saved.field("factor", factor_);
  if (!factor_.allFinite() || !(factor_.diagonal().minCoeff() > 0)) Archive::damaged("factor");

  const RowMatrix gram = pivot_gram();
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double size = std::sqrt(gram(i, i) * gram(j, j));
      const double expected = double(blocked_dot(&factor_(i, 0), &factor_(j, 0), j + 1));
      if (std::abs(gram(i, j) - expected) <= kLeeway * nugget_ * size) continue;
      refuse_other_kernel(gram(i, j), expected);
    }
    poll_interrupt(i * i);
  }
  last_gram_ = gram.row(count - 1);
  tabulate();
}

void FeatureMap::write(Archive& archive) const {
  std::vector<double> places(pivots_.begin(), pivots_.end());
  double nugget = nugget_;
  RowMatrix factor = factor_;
  archive.field("pivots", places);
  archive.field("nugget", nugget);
  archive.field("factor", factor);
}

RowMatrix FeatureMap::pivot_gram() const {
  const RowMatrix pivots = points_(pivots_, Eigen::placeholders::all);
  RowMatrix gram = evaluate_kernel(kernel_, view(pivots), view(pivots));
  check_gram(gram, view(pivots));
  return gram;
}

// Forward substitution with the first `count` rows of L. Returns the variance that is left.
double FeatureMap::solve(const double* covariances, double variance, Index count,
                         double* features) const {
  for (Index j = 0; j < count; ++j) {
    const double* row = factor_.data() + j * rank();
    features[j] = double((covariances[j] - blocked_dot(row, features, j)) / row[j]);
  }
  poll_interrupt(count * count + 100);
  return double(variance - blocked_dot(features, features, count) + nugget_ * variance);
}

bool FeatureMap::factorize(const RowMatrix& gram) {
  factor_.setZero(rank(), rank());
  for (Index i = 0; i < rank(); ++i) {
    const double left = solve(&gram(i, 0), gram(i, i), i, &factor_(i, 0));
    if (!(left > kNuggetKept * nugget_ * gram(i, i))) return false;
    factor_(i, i) = std::sqrt(left);
  }
  return true;
}

// Of equal points, `find` gives the first; the rows of the others are not read.
bool FeatureMap::tabulate() {
  table_.setZero(points_.rows(), dim());
  std::vector<bool> is_pivot(points_.rows());
  for (Index j = 0; j < rank(); ++j) {
    const Index place = *find(row_of(view(points_), pivots_[j]));
    table_.row(place).head(j + 1) = factor_.row(j).head(j + 1);
    is_pivot[place] = true;
  }
  std::vector<Index> others;
  for (Index i = 0; i < points_.rows(); ++i) {
    if (!is_pivot[i]) others.push_back(i);
  }
  return compute(view(points_), others, table_) > kNuggetKept;
}

std::optional<Index> FeatureMap::find(const VectorView& input) const {
  const auto point = [&](Index i) { return row_of(view(points_), i); };
  const auto found = std::partition_point(sorted_.begin(), sorted_.end(),
                                          [&](Index i) { return precedes(point(i), input); });
  if (found == sorted_.end() || point(*found) != input) return std::nullopt;
  return *found;
}

// One call of the kernel serves a block: its inputs and the last pivot, against the pivots and
// them.
double FeatureMap::compute(const RowsView& inputs, const std::vector<Index>& places,
                           RowMatrix& rows) const {
  double least = kInfinity;
  const Index r = rank();
  for (Index begin = 0; begin < Index(places.size()); begin += kKernelBlock) {
    const Index count = std::min(kKernelBlock, Index(places.size()) - begin);
    RowMatrix all(r + count, input_dim());
    for (Index j = 0; j < r; ++j) all.row(j) = points_.row(pivots_[j]);
    for (Index i = 0; i < count; ++i) all.row(r + i) = inputs.row(places[begin + i]);
    const RowsView some(&all(r - 1, 0), count + 1, input_dim());
    const RowMatrix gram = evaluate_kernel(kernel_, some, view(all));
    check_gram(gram.rightCols(count + 1), some);
    for (Index j = 0; j < r; ++j) {
      const double size = factor_.row(j).norm() * std::sqrt(last_gram_[r - 1]);
      if (std::abs(gram(0, j) - last_gram_[j]) <= kMostKernelError * size) continue;
      refuse_other_kernel(gram(0, j), last_gram_[j]);
    }
    for (Index i = 0; i < count; ++i) {
      double* row = &rows(places[begin + i], 0);
      const double variance = gram(i + 1, r + i), floor = nugget_ * variance;
      const double left = solve(&gram(i + 1, 0), variance, r, row);
      if (!(left >= -kLeeway * kMostKernelError * variance)) {
        refuse_indefinite(row_of(some, i + 1), left);
      }
      // A negative variance is the kernel's own rounding, which may as well have gone the other
      // way.
      row[r] = std::sqrt(std::max(std::abs(left), floor));
      if (floor > 0) least = std::min(least, left / floor);
    }
  }
  return least;
}

RowMatrix FeatureMap::lift(const char* name, const RowsView& inputs) const {
  if (inputs.cols() != input_dim()) {
    fail(name, " has dimension ", inputs.cols(), ", but the points have dimension ", input_dim());
  }
  check_rows(name, inputs, input_dim());
  RowMatrix rows(inputs.rows(), dim());
  std::vector<Index> others;
  for (Index i = 0; i < inputs.rows(); ++i) {
    if (const auto place = find(row_of(inputs, i))) {
      rows.row(i) = table_.row(*place);
    } else {
      others.push_back(i);
    }
    poll_interrupt(dim() + 100);
  }
  compute(inputs, others, rows);
  return rows;
}

OwnedBatch FeatureMap::lift(const Batch& batch) const {
  OwnedBatch lifted(batch);
  lifted.origins.swap(lifted.features);
  lifted.features = lift("X", view(lifted.origins));
  return lifted;
}

RowMatrix FeatureMap::lift_differences(const RowsView& first, const RowsView& second) const {
  if (first.rows() != second.rows()) {
    fail("lengths differ: X has ", first.rows(), " row(s), but against has ", second.rows());
  }
  RowMatrix rows = lift("X", first);
  const RowMatrix others = lift("against", second);
  for (Index i = 0; i < rows.rows(); ++i) {
    subtract_lifted(&rows(i, 0), row_of(view(others), i), first.row(i) == second.row(i));
  }
  return rows;
}

// Rounding moves phi.theta by up to epsilon ||phi|| S / 2 <= 2 t sqrt(epsilon) ||phi||.
void subtract_lifted(double* row, const VectorView& other, bool same_input) {
  const Index rank = other.size() - 1;
  Eigen::Map<Vector> difference(row, rank + 1);
  if (same_input) return void(difference.setZero());
  difference.head(rank) -= other.head(rank);
  const double rounding = 2 * std::sqrt(kEpsilon) * difference.head(rank).norm();
  difference[rank] = (difference[rank] + other[rank] + rounding) * (1 + 2 * kEpsilon);
}

}  // namespace anyglm
