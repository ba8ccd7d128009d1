#include "anyglm/sim/labelled_data.hpp"

#include <numeric>

namespace anyglm {

LabelledData::LabelledData(const RowsView& rows, const std::int64_t* labels, Index actions,
                           Layout layout)
    : rows_(rows),
      labels_(labels),
      stride_(layout == kBlocks ? rows.cols() : 0),
      order_(rows.rows()),
      arms_(RowMatrix::Zero(actions, rows.cols() + (actions - 1) * stride_)) {
  std::iota(order_.begin(), order_.end(), 0);
}

Environment::Step LabelledData::play(Policy& policy, Index round, Streams& streams) {
  // One step of a Fisher-Yates shuffle, so that a longer run begins as a shorter one does.
  const Index place = round % rows_.rows();
  std::swap(order_[place], order_[place + streams.arms.below(rows_.rows() - place)]);
  const VectorView row = row_of(rows_, order_[place]);
  for (Index action = 0; action < arms_.rows(); ++action) {
    std::copy_n(row.data(), row.size(), &arms_(action, action * stride_));
  }
  const Index choice = policy.select(view(arms_));
  const double reward = choice == labels_[order_[place]];
  return {choice, row_of(view(arms_), choice), 1 - reward, reward};
}

}  // namespace anyglm
