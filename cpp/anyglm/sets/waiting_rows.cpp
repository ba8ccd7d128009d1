#include "anyglm/sets/waiting_rows.hpp"

#include "anyglm/common/interrupt.hpp"

namespace anyglm {

void WaitingRows::push(const Batch& batch) {
  if (size() == 0) is_sparse_ = batch.is_sparse();
  reader_.reset();
  make_room(exposures_, batch.size());
  make_room(responses_, batch.size());
  if (is_sparse_) {
    Index entries = 0;
    for (Index i = 0; i < batch.size(); ++i) entries += batch.nonzeros(i);
    sparse_.reserve(batch.size(), entries);
  } else {
    make_room(dense_, batch.size() * dim_);
  }
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == 0) continue;
    if (is_sparse_) {
      batch.for_each_entry(i, [&](Index j, double value) { sparse_.add_entry(j, value); });
      sparse_.end_row();
    } else {
      const VectorView x = batch.x(i);
      dense_.insert(dense_.end(), x.data(), x.data() + dim_);
    }
    exposures_.push_back(batch.w(i));
    responses_.push_back(batch.r(i));
  }
}

Batch WaitingRows::rows() {
  if (is_sparse_ && !reader_) reader_.emplace(sparse_.view(dim_));
  const Batch all = is_sparse_ ? Batch(*reader_, responses_.data(), exposures_.data())
                               : Batch(RowsView(dense_.data(), Index(exposures_.size()), dim_),
                                       responses_.data(), exposures_.data());
  return all.rows(taken_, size());
}

void WaitingRows::pop(Index count) {
  taken_ += count;
  if (size() > 0) return;
  reader_.reset();
  sparse_.truncate(0);
  for (std::vector<double>* values : {&dense_, &exposures_, &responses_}) {
    values->clear();
    if (taken_ > 1) values->shrink_to_fit();
  }
  taken_ = 0;
}

void WaitingRows::poll_between_rows() const {
  if (size() > 1) poll_interrupt(dim_ * dim_ + 100);
}

}  // namespace anyglm
