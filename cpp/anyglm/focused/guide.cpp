#include "anyglm/focused/guide.hpp"

#include "anyglm/common/rounding.hpp"
#include "anyglm/focused/tuning.hpp"

namespace anyglm {

Guide::Guide(Index dim, double ridge, double concordance)
    : ridge(ridge),
      theta(Vector::Zero(dim)),
      whitener{Matrix::Identity(dim, dim) / std::sqrt(ridge), double(dim)},
      concordance_(concordance),
      column_scales_(theta) {
  move_anchor(theta);
}

double Guide::loss_at(const Vector& point, const RowLog& log, const Family& family) const {
  double loss = 0;
  log.for_each_tile(0, rows, family, point, log.dim(), [&](const RowLog::Tile& tile) {
    Vector partition(tile.size());
    family.evaluate(tile.z.data(), tile.size(), partition.data(), nullptr, nullptr);
    loss += tile.w.dot(partition) - tile.r.dot(tile.z);
  });
  return loss / family.dispersion() + ridge * point.squaredNorm() / 2;
}

void Guide::move_anchor(const Vector& point) {
  anchor_ = {point, ridge * point, ridge * Matrix::Identity(point.size(), point.size()), 0};
  unsettled_rows = rows;
}

void Guide::catch_up(const RowLog& log, const Family& family) {
  const double g = family.dispersion();
  const auto visit = [&](const RowLog::Tile& tile) {
    tile.add_sum((tile.w.cwiseProduct(tile.mean) - tile.r) / g, anchor_.gradient);
    tile.add_squares(tile.w.cwiseProduct(tile.slope) / g, anchor_.hessian);
    for (Index i = 0; i < tile.size(); ++i) {
      tile.rows.for_each_entry(i, [&](Index j, double x) {
        column_scales_[j] = std::max(column_scales_[j], std::abs(x));
      });
      largest_norm_ = std::max(largest_norm_, tile.rows.entries(i).norm());
    }
  };
  log.for_each_tile(anchor_.rows, rows, family, anchor_.theta, square(log.dim()), visit);
  anchor_.rows = rows;
}

Guide Guide::refreshed(const RowLog& log, Index count, const Family& family) const {
  Guide next = *this;
  next.rows = count;
  const Anchor& point = next.anchor_;
  const auto go_to = [&](const Vector& position) {
    next.move_anchor(position);
    next.catch_up(log, family);
  };
  next.catch_up(log, family);
  if (!point.finite()) go_to(Vector::Zero(theta.size()));  // a new row overflows there
  for (int step = 1; point.finite(); ++step) {
    Matrix hessian = point.hessian;
    hessian.diagonal() *= 1 + margin::kAnyDot;
    auto factored = Whitener::of(hessian);
    if (!factored) break;
    next.whitener = std::move(*factored);
    const Vector move = -next.whitener.solve(point.gradient);
    const double change = concordance_ * std::min(next.largest_norm_ * move.norm(),
                                                  next.column_scales_.dot(move.cwiseAbs()));
    if (!std::isfinite(change)) break;
    if (change <= tuning::kTrustedChange) {
      next.theta = point.theta + move;
      break;
    }
    next.theta = point.theta;
    if (step == tuning::kGuideSteps) break;
    // The full step if it lowers the loss, and otherwise the damped one, which must.
    const Vector full = next.theta + move;
    const bool lowers = change <= tuning::kSafeChange ||
                        next.loss_at(full, log, family) < next.loss_at(next.theta, log, family);
    go_to(lowers ? full : Vector(next.theta + std::log1p(change) / change * move));
  }
  return next;
}

bool Guide::is_stale(Index rows_now, double leverage) const {
  return double(rows_now) > double(rows) * (1 + tuning::kGuideGrowth) ||
         leverage > std::max(1.0, tuning::kGuideGrowth * double(theta.size()));
}

}  // namespace anyglm
