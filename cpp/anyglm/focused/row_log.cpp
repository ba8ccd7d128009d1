#include "anyglm/focused/row_log.hpp"

namespace anyglm {

void RowLog::append(const Batch& batch) {
  if (size() == 0) is_sparse_ = batch.is_sparse();
  add(batch);
}

void RowLog::add(const Batch& batch) {
  if (size() + batch.size() > kMaxStoredRows)
    fail("there would be ", size() + batch.size(), " rows; the limit is ", kMaxStoredRows);
  reader_.reset();
  if (is_sparse_) {
    Index entries = 0;
    for (Index i = 0; i < batch.size(); ++i) entries += batch.nonzeros(i);
    nonzeros_.reserve(batch.size(), entries);
  } else {
    make_room(features_, batch.size() * dim_);
  }
  make_room(exposures_, batch.size());
  make_room(responses_, batch.size());
  for (Index i = 0; i < batch.size(); ++i) {
    if (batch.w(i) == 0) continue;
    if (is_sparse_) {
      batch.for_each_entry(i, [&](Index j, double value) { nonzeros_.add_entry(j, value); });
      nonzeros_.end_row();
    } else {
      const VectorView x = batch.x(i);
      features_.insert(features_.end(), x.data(), x.data() + dim_);
    }
    exposures_.push_back(batch.w(i));
    responses_.push_back(batch.r(i));
  }
}

Batch RowLog::between(Index begin, Index end) const {
  if (is_sparse_ && !reader_) reader_.emplace(nonzeros_.view(dim_));
  const Batch all = is_sparse_ ? Batch(*reader_, responses_.data(), exposures_.data())
                               : Batch(RowsView(features_.data(), size(), dim_), responses_.data(),
                                       exposures_.data());
  return all.rows(begin, end - begin);
}

Vector RowLog::Tile::times(const Vector& v) const {
  if (!rows.is_sparse()) return columns_of(rows).transpose() * v;
  Vector products(size());
  for (Index i = 0; i < size(); ++i) {
    double total = 0;
    rows.for_each_entry(i, [&](Index j, double x) { total += x * v[j]; });
    products[i] = total;
  }
  return products;
}

void RowLog::Tile::add_sum(const Vector& weights, Vector& sum) const {
  if (!rows.is_sparse()) return void(sum.noalias() += columns_of(rows) * weights);
  for (Index i = 0; i < size(); ++i)
    rows.for_each_entry(i, [&](Index j, double x) { sum[j] += weights[i] * x; });
}

void RowLog::Tile::add_squares(const Vector& weights, Matrix& sum) const {
  if (!rows.is_sparse()) return add_weighted_squares(columns_of(rows), weights, sum);
  for (Index i = 0; i < size(); ++i) {
    rows.for_each_entry(i, [&, weight = weights[i]](Index j, double x) {
      rows.for_each_entry(i, [&](Index k, double y) { sum(k, j) += weight * (x * y); });
    });
  }
}

RowLog::Tile RowLog::load(Index begin, Index count, const Family& family,
                          const Vector& theta) const {
  Tile tile{begin,
            between(begin, begin + count),
            VectorView(exposures_.data() + begin, count),
            VectorView(responses_.data() + begin, count),
            Vector(),
            Vector(count),
            Vector(count)};
  tile.z = tile.times(theta);
  family.evaluate(tile.z.data(), count, nullptr, tile.mean.data(), tile.slope.data());
  return tile;
}

// Sparse rows are saved with their zeros, and a flag.
void RowLog::archive(Archive& archive, const Family& family) {
  std::vector<double> features, exposures, responses;
  bool sparse = is_sparse_;
  if (!archive.reading()) {
    const Batch all = between(0, size());
    features.resize(size() * dim_);
    for (Index i = 0; i < size(); ++i)
      all.for_each_entry(i, [&](Index j, double x) { features[i * dim_ + j] = x; });
    exposures = exposures_, responses = responses_;
  }
  archive.field("features", features);
  archive.field("exposures", exposures);
  archive.field("responses", responses);
  archive.rare_flag("sparse", sparse);
  if (!archive.reading()) return;
  const Index count = Index(responses.size());
  if (Index(features.size()) != count * dim_) Archive::damaged("features");
  if (Index(exposures.size()) != count || std::count(exposures.begin(), exposures.end(), 0.0))
    Archive::damaged("exposures");
  const Batch all(RowsView(features.data(), count, dim_), responses.data(), exposures.data());
  check_batch(all, family, dim_);
  *this = RowLog(dim_);
  is_sparse_ = sparse;
  add(all);
}

void add_weighted_squares(const ConstPanel& columns, const Vector& weights, Matrix& sum) {
  const Matrix negated = (-weights).asDiagonal() * columns.transpose();
  subtract_product(columns, negated, sum);
}

}  // namespace anyglm
