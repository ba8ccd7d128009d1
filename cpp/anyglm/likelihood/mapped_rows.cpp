// The same rows in other coordinates.
#include "anyglm/likelihood/likelihood.hpp"

namespace anyglm {

Likelihood Likelihood::mapped(Index dim, const RowMap& map) const {
  Likelihood copy(family_, dim);
  copy.set_sparse(is_sparse());
  map(light_, copy.light_);
  map(heavy_, copy.heavy_);
  double* const scales = copy.column_scales_.data();
  double largest = 0;
  for (const RowStore* store : copy.stores()) {
    for (Index i = 0; i < store->size(); ++i) {
      double squared_norm = 0;
      store->for_each_entry(i, [&](Index j, double x) {
        scales[j] = std::max(scales[j], std::abs(x));
        squared_norm += square(x);
      });
      largest = std::max(largest, squared_norm);
      copy.exposure_ += store->w(i);
    }
  }
  copy.largest_norm_ = std::sqrt(largest);
  copy.rows_seen_ = rows_seen_;
  copy.compact_at_ = compact_at_;
  copy.offset_ = offset_;
  copy.mapped_responses_ = mapped_responses_;
  if (family_->is_quadratic()) return copy;  // folded rows are new rows here
  copy.roundings_ = roundings_;
  copy.merged_size_ = merged_size_;
  return copy;
}

}  // namespace anyglm
