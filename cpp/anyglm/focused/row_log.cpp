#include "anyglm/focused/row_log.hpp"

namespace anyglm {

void RowLog::append(const Batch& batch) {
  if (size() + batch.size() > kMaxStoredRows)
    fail("there would be ", size() + batch.size(), " rows; the limit is ", kMaxStoredRows);
  const auto make_room = [](std::vector<double>& values, Index extra) {
    const std::size_t needed = values.size() + std::size_t(extra);
    if (needed > values.capacity()) values.reserve(std::max(needed, 2 * values.capacity()));
  };
  make_room(features_, batch.size() * dim_);
  make_room(exposures_, batch.size());
  make_room(responses_, batch.size());
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == 0) continue;
    features_.insert(features_.end(), batch.x(i).data(), batch.x(i).data() + dim_);
    exposures_.push_back(batch.w(i));
    responses_.push_back(batch.r(i));
  }
}

void RowLog::load(Index begin, Index count, const Family& family, const Vector& theta,
                  Tile& tile) const {
  tile.begin = begin;
  tile.x = Eigen::Map<const Matrix>(features_.data() + begin * dim_, dim_, count);
  tile.w = VectorView(exposures_.data() + begin, count);
  tile.z.noalias() = tile.x.transpose() * theta;
  tile.mean.resize(count);
  tile.slope.resize(count);
  family.evaluate(tile.z.data(), count, nullptr, tile.mean.data(), tile.slope.data());
}

void RowLog::archive(Archive& archive, const Family& family) {
  archive.field("features", features_);
  archive.field("exposures", exposures_);
  archive.field("responses", responses_);
  if (!archive.reading()) return;
  if (Index(features_.size()) != size() * dim_) Archive::damaged("features");
  if (Index(exposures_.size()) != size() || std::count(exposures_.begin(), exposures_.end(), 0.0))
    Archive::damaged("exposures");
  check_batch(between(0, size()), family, dim_);
}

void add_weighted_squares(const Matrix& columns, const Vector& weights, Matrix& sum) {
  const Matrix weighted = columns * weights.asDiagonal();
  sum.noalias() += weighted * columns.transpose();
}

}  // namespace anyglm
