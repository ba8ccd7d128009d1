// How rows are stored.
#include "anyglm/likelihood/likelihood.hpp"

#include "anyglm/likelihood/compaction.hpp"
#include "anyglm/likelihood/heavy_rows.hpp"

namespace anyglm {
namespace {

// Rows are compacted each time their number has doubled, but not before it has grown by this.
constexpr Index kLeastGrowth = 64;

// A heavy row costs about a hundred light ones.
constexpr Index kMostPromotedRows = 4096;

Wide total_saturated_loss(const Term& term, const RowStore& rows) {
  Wide total = 0;
  for (Index i = 0; i < rows.size(); ++i) total += term.saturated_loss(rows.w(i), rows.r(i));
  return total;
}

double total_size(const RowStore& rows) {
  double total = 0;
  for (Index i = 0; i < rows.size(); ++i) total += rows.w(i) + std::abs(rows.r(i));
  return total;
}

// Of the columns of sqrt(w) [X y], for Gaussian rows.
double column_norm(const RowStore& rows, Index j) {
  double squares = 0;
  for (Index i = 0; i < rows.size(); ++i)
    squares += rows.w(i) * square(j < rows.dim() ? rows.at(i, j) : rows.r(i));
  return std::sqrt(squares);
}

}  // namespace

Likelihood::Likelihood(FamilyPtr family, Index dim, Storage storage)
    : family_(std::move(family)),
      passes_(family_->is_custom() ? nullptr : &family_->term()->passes(kernel::active())),
      concordance_(family_->self_concordance().value_or(kInfinity)),
      light_(dim, family_->mapping().shift),
      heavy_(dim, family_->mapping().shift),
      compact_at_(storage == kKeepRows ? std::numeric_limits<Index>::max() : dim + kLeastGrowth),
      column_scales_(Vector::Zero(dim)),
      gaussian_norms_(Vector::Zero(dim + 1)) {}

void Likelihood::append(const Batch& batch) {
  const auto stored = [&](Index i) { return family_->term_row(batch.w(i), batch.r(i)); };
  const double sign = family_->mapping().sign;
  if (rows_stored() == 0) set_sparse(batch.is_sparse());
  if (batch.size() == 1) {  // it makes its own room before it changes anything
    if (batch.w(0) > 0) append_row(batch, 0, stored(0), sign);
    return;
  }
  Index rows[2] = {}, nonzeros[2] = {};  // light, then heavy
  for (Index i = 0; i < batch.size(); ++i) {
    const bool heavy = is_heavy(*family_, stored(i));
    ++rows[heavy];
    if (is_sparse()) nonzeros[heavy] += batch.nonzeros(i);
  }
  heavy_.reserve(rows[1], nonzeros[1]);
  const bool folds = family_->is_quadratic() && !is_sparse();
  light_.reserve(folds ? std::min(rows[0], 2 * (dim() + kLeastGrowth)) : rows[0], nonzeros[0]);
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) > 0) append_row(batch, i, stored(i), sign);
  }
  light_.release_spare_chunks();
}

void Likelihood::append_row(const Batch& batch, Index i, TermRow row, double sign) {
  const bool heavy = is_heavy(*family_, row);
  (heavy ? heavy_ : light_).reserve(1, is_sparse() ? batch.nonzeros(i) : 0);
  if (rows_stored() >= compact_at_) compact();
  const auto [w, r] = row;
  last_row_heavy_ = heavy;
  if (heavy) {
    heavy_.append(batch, i, w, r, sign);
    offset_ += family_->term()->saturated_loss(w, r);
  } else if (family_->is_quadratic()) {
    light_.append(batch, i, w, r / w, sign);
    offset_ -= Wide(r) * r / (Wide(2 * w) * family_->dispersion());
  } else {
    light_.append(batch, i, w, r, sign);
  }
  ++rows_seen_;
  exposure_ += w;
  if (!family_->is_canonical()) mapped_responses_ += r;
  const double squared_norm = batch.entries(i).squaredNorm();
  if (squared_norm > square(largest_norm_)) largest_norm_ = std::sqrt(squared_norm);
  batch.for_each_entry(i, [scales = column_scales_.data()](Index j, double x) {
    scales[j] = std::max(scales[j], std::abs(x));
  });
}

void Likelihood::compact() {
  const bool gaussian = family_->is_quadratic();
  try {
    gaussian ? fold_gaussian_rows() : merge_rows();
  } catch (const std::bad_alloc&) {
    // The rows stay as they were, which is only slower.
  }
  compact_at_ = rows_stored() + std::max(gaussian ? dim() + 1 : rows_stored(), kLeastGrowth);
}

void Likelihood::merge_rows() {
  for (RowStore* store : {&light_, &heavy_}) {
    const Compaction merge = merge_repeats(*store);
    if (!merge.changed) continue;
    ++epoch_;
    if (store == &heavy_ && family_->term())
      offset_ = total_saturated_loss(*family_->term(), heavy_);
    if (!merge.rounded) continue;
    ++roundings_;
    merged_size_ = (total_size(light_) + total_size(heavy_)) / family_->dispersion();
  }
}

// Each fold rounds. The factors are kept like the digits of a counter, one for each nonzero digit,
// so that no row goes through more than kFoldsPerFactor folds for each digit.
void Likelihood::fold_gaussian_rows() {
  constexpr Index kFoldsPerFactor = 128;
  const Index d = dim();
  Index factors = 0, roundings = 0;
  for (Index rest = folds_ + 1; rest > 0; rest /= kFoldsPerFactor) {
    factors += rest % kFoldsPerFactor != 0;
    roundings += std::min(rest, kFoldsPerFactor);
  }
  const Index begin = (factors - 1) * (d + 1);
  if (light_.size() <= begin + d || is_sparse()) return;
  const bool precise = wants_precise_fold();
  precise ? triangularize<Wide>(light_, begin) : triangularize<double>(light_, begin);
  folded_precisely_ = precise;
  ++folds_, ++epoch_;
  roundings_ = roundings;
  for (Index j = 0; j <= d; ++j) gaussian_norms_[j] = column_norm(light_, j);
  column_scales_ = column_scales_.cwiseMax(gaussian_norms_.head(d));
}

// Rounding matters where a column dwarfs the noise. Extended precision is slow, so it has a budget.
bool Likelihood::wants_precise_fold() const {
  constexpr double kMostOperations = 2e7, kLargeColumn = 1e4;
  const double per_fold = double(2 * dim() + kLeastGrowth) * square(double(dim() + 1));
  if (double(folds_ + 1) * per_fold > kMostOperations) return false;
  if (folds_ > 0) return folded_precisely_;
  for (Index j = 0; j <= dim(); ++j) {
    if (column_norm(light_, j) > kLargeColumn * std::sqrt(family_->dispersion())) return true;
  }
  return false;
}

void Likelihood::for_each_row(const std::function<void(const Vector&, double)>& visit,
                              Tally* seen) const {
  const bool resume = seen && seen->epoch == epoch_;
  Vector x(dim());
  for (const RowStore* store : {&light_, &heavy_}) {
    const Index begin = !resume ? 0 : store == &light_ ? seen->rows : seen->heavy_rows;
    for (Index i = begin; i < store->size(); ++i) {
      store->read(i, x);
      visit(x, store->w(i));
    }
  }
  if (seen) seen->epoch = epoch_, seen->rows = light_.size(), seen->heavy_rows = heavy_.size();
}

Matrix Likelihood::stiffened_rows() const {
  Matrix columns(dim(), rows_stored());
  Vector x(dim());
  Index count = 0;
  for (const RowStore* store : {&light_, &heavy_}) {
    for (Index i = 0; i < store->size(); ++i) {
      const TermRow row = {store->w(i), store->r(i)};
      const double stiffness = family_->is_custom() ? row.w : family_->term()->stiffness(row);
      store->read(i, x);
      columns.col(count++) = std::sqrt(stiffness) * x;
    }
  }
  return columns;
}

Likelihood Likelihood::precise_copy(const std::function<Vector(const Vector&)>& image) const {
  Likelihood copy(family_, dim());
  const bool promote = !family_->is_custom() && light_.size() <= kMostPromotedRows;
  if (promote) copy.promoted_loss_ = double(total_saturated_loss(*family_->term(), light_));
  Vector x(dim());
  for (const auto& [from, to] : {std::pair(&light_, promote ? &copy.heavy_ : &copy.light_),
                                 std::pair(&heavy_, &copy.heavy_)}) {
    for (Index i = 0; i < from->size(); ++i) {
      from->read(i, x);
      const Vector turned = image(x);
      to->append(turned.data(), from->w(i), from->r(i));
      copy.column_scales_ = copy.column_scales_.cwiseMax(turned.cwiseAbs());
    }
  }
  copy.column_scales_.array() +=
      square(kEpsilon * double(dim())) * column_scales_.norm() / kEpsilon;
  copy.rows_seen_ = rows_seen_;
  copy.exposure_ = exposure_;
  copy.mapped_responses_ = mapped_responses_;
  copy.roundings_ = roundings_;
  copy.folded_precisely_ = folded_precisely_;
  copy.merged_size_ = merged_size_;
  copy.offset_ = offset_;
  copy.is_wide_ = is_wide_;
  copy.largest_norm_ = largest_norm_ * (1 + 1e-12);
  return copy;
}

Likelihood Likelihood::sample(Index stride, Index run) const {
  Likelihood few(family_, dim(), kKeepRows);
  few.set_sparse(is_sparse());
  few.light_.reserve(light_.size() / stride + run);
  Vector x(dim());
  for (Index begin = 0; begin < light_.size(); begin += stride * run) {
    for (Index i = begin; i < std::min(begin + run, light_.size()); ++i) {
      light_.read(i, x);
      few.light_.append(x.data(), light_.w(i), light_.r(i));
      few.exposure_ += light_.w(i);
    }
  }
  few.rows_seen_ = few.light_.size();
  few.mapped_responses_ = mapped_responses_;
  few.largest_norm_ = largest_norm_;
  few.column_scales_ = column_scales_;
  return few;
}

void Likelihood::append_stored(const Likelihood& from, Index i) {
  Vector x(dim());
  from.light_.read(i, x);
  light_.append(x.data(), from.light_.w(i), from.light_.r(i));
  ++rows_seen_;
  exposure_ += from.light_.w(i);
  mapped_responses_ = from.mapped_responses_;
  roundings_ = from.roundings_;
  merged_size_ = from.merged_size_;
  largest_norm_ = from.largest_norm_;
  column_scales_ = from.column_scales_;
}

void Likelihood::archive(Archive& archive) {
  if (rows_stored() == 0) set_sparse(false);
  light_.archive(archive, "rows");
  heavy_.archive(archive, "heavy_rows");
  if (family_->is_custom() && heavy_.size() > 0) Archive::damaged("heavy_rows");
  if (light_.is_sparse() != heavy_.is_sparse()) Archive::damaged("heavy_rows");
  archive.field("rows_seen", rows_seen_);
  archive.field("compact_at", compact_at_);
  archive.field("folds", folds_);
  archive.rare_flag("folded_precisely", folded_precisely_);
  archive.field("roundings", roundings_);
  archive.field("merged_size", merged_size_);
  archive.field("offset", offset_);
  // A state that does not say what precision took its offset can still show it, by the digits.
  if (archive.reading()) is_wide_ = offset_ == 0 || offset_ != double(offset_);
  if (archive.reading() ? archive.has("wide") : offset_ != 0) archive.field("wide", is_wide_);
  archive.field("largest_norm", largest_norm_);
  archive.field("column_scales", column_scales_);
  archive.field("gaussian_norms", gaussian_norms_);
  if (!family_->is_canonical()) archive.field("mapped_responses", mapped_responses_);
  if (!(mapped_responses_ >= 0)) Archive::damaged("mapped_responses");
  if (!archive.reading()) return;
  ++epoch_;
  exposure_ = 0;
  for (const RowStore* store : {&light_, &heavy_}) {
    for (Index i = 0; i < store->size(); ++i) exposure_ += store->w(i);
  }
}

}  // namespace anyglm
