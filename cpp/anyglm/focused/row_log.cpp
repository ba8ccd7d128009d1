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
    const VectorView x = batch.x(i);
    features_.insert(features_.end(), x.data(), x.data() + dim_);
    exposures_.push_back(batch.w(i));
    responses_.push_back(batch.r(i));
  }
}

RowLog::Tile RowLog::load(Index begin, Index count, const Family& family,
                          const Vector& theta) const {
  Tile tile{begin,
            features(begin, count),
            VectorView(exposures_.data() + begin, count),
            VectorView(responses_.data() + begin, count),
            Vector(count),
            Vector(count),
            Vector(count)};
  tile.z.noalias() = tile.x.transpose() * theta;
  family.evaluate(tile.z.data(), count, nullptr, tile.mean.data(), tile.slope.data());
  return tile;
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

void add_weighted_squares(const ConstPanel& columns, const Vector& weights, Matrix& sum) {
  const Matrix negated = (-weights).asDiagonal() * columns.transpose();
  subtract_product(columns, negated, sum);
}

}  // namespace anyglm
