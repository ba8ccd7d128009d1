// Rows (x, w, r) in the caller's memory: r is the total response over w trials or units of
// exposure. The features are dense or sparse, and either kind can be read in both ways.
#pragma once

#include "anyglm/common/sparse_rows.hpp"
#include "anyglm/families/family.hpp"

namespace anyglm {

class Batch {
 public:
  // Null exposures mean 1.
  Batch(const RowsView& features, const double* responses, const double* exposures = nullptr)
      : dense_(features.data()),
        size_(features.rows()),
        dim_(features.cols()),
        responses_(responses),
        exposures_(exposures) {}
  Batch(const SparseReader& features, const double* responses, const double* exposures = nullptr)
      : sparse_(&features),
        size_(features.rows().rows),
        dim_(features.rows().dim),
        responses_(responses),
        exposures_(exposures) {}

  Index size() const { return size_; }
  Index dim() const { return dim_; }
  bool is_sparse() const { return sparse_; }
  double r(Index i) const { return responses_[i]; }
  double w(Index i) const { return exposures_ ? exposures_[i] : 1; }

  // Of sparse rows, this view is good only until another row's is asked for.
  VectorView x(Index i) const {
    return sparse_ ? sparse_->dense(first_ + i) : VectorView(dense_ + (first_ + i) * dim_, dim_);
  }

  // Row i without the zeros that are not stored, so that its norms are those of x.
  VectorView entries(Index i) const {
    if (!sparse_) return x(i);
    const std::int64_t* start = sparse_->rows().starts + first_ + i;
    return {sparse_->rows().values + start[0], start[1] - start[0]};
  }

  // Calls visit(column, value) for each of those.
  template <class Visit>
  void for_each_entry(Index i, Visit visit) const {
    const VectorView values = entries(i);
    if (!sparse_) {
      for (Index j = 0; j < dim_; ++j) visit(j, values[j]);
      return;
    }
    const int* columns = sparse_->rows().columns + sparse_->rows().starts[first_ + i];
    for (Index k = 0; k < values.size(); ++k) visit(Index(columns[k]), values[k]);
  }

  Index nonzeros(Index i) const { return (entries(i).array() != 0).count(); }

  Batch rows(Index begin, Index count) const {
    Batch part = with(responses_ + begin, exposures_ ? exposures_ + begin : nullptr);
    part.first_ += begin, part.size_ = count;
    return part;
  }
  Batch row(Index i) const { return rows(i, 1); }

  // The same features with other responses and exposures.
  Batch with(const double* responses, const double* exposures) const {
    Batch other = *this;
    other.responses_ = responses, other.exposures_ = exposures;
    return other;
  }

  // The same rows, with what each one's features were computed from. That tells equal rows apart.
  Batch from(const RowsView& origins) const {
    Batch other = *this;
    other.origins_ = origins.data(), other.origin_dim_ = origins.cols();
    return other;
  }
  // Empty if it is not known.
  VectorView origin(Index i) const { return {origins_ + (first_ + i) * origin_dim_, origin_dim_}; }

 private:
  const double *dense_ = nullptr, *origins_ = nullptr;
  const SparseReader* sparse_ = nullptr;
  Index first_ = 0, size_, dim_, origin_dim_ = 0;
  const double *responses_, *exposures_;
};

// Refuses a batch that the family cannot have produced, naming the row and the value.
void check_batch(const Batch& batch, const Family& family, Index dim);

}  // namespace anyglm
