// The passes over the stored rows.
#include <algorithm>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/likelihood/concordance.hpp"
#include "anyglm/likelihood/custom_pass.hpp"
#include "anyglm/likelihood/heavy_rows.hpp"
#include "anyglm/likelihood/likelihood.hpp"
#include "anyglm/likelihood/pass_rounding.hpp"

namespace anyglm {
namespace {

constexpr int kPointsPerSweep = 16;
constexpr int kSpansPerCallback = 8;

Index length(const kernel::Rows& rows) { return rows.end - rows.begin; }

// `dim` is the number of entries in a row.
void report_work(Index rows, Index dim, bool hessian) {
  if (rows * dim >= 64) poll_interrupt(rows * (32 + dim * (hessian ? dim / 2 + 2 : 2)));
}

template <class Visit>
void for_each_span(const RowStore& store, Index begin, Visit visit) {
  while (begin < store.size()) {
    const kernel::Rows rows = store.span_from(begin);
    visit(rows);
    begin += length(rows);
  }
}

// Custom families take several spans at a time, because each callback has a fixed cost.
template <class Visit>
void for_each_span_group(const RowStore& store, Index begin, Visit visit) {
  while (begin < store.size()) {
    kernel::Rows spans[kSpansPerCallback];
    int count = 0;
    const Index start = begin;
    for (; count < kSpansPerCallback && begin < store.size(); ++count) {
      spans[count] = store.span_from(begin);
      begin += length(spans[count]);
    }
    visit(spans, count, begin - start);
  }
}

void clear(const ExpansionRef& ref, Index dim) {
  const Order order = ref.tally->order;
  *ref.tally = Tally();
  ref.tally->order = order;
  if (ref.point.gradient) std::fill_n(ref.point.gradient, dim, 0.0);
  if (ref.point.hessian) std::fill_n(ref.point.hessian, dim * dim, 0.0);
}

void advance(Tally& tally, Index rows) {
  tally.rows += rows;
  tally.additions += chain_across(rows);
}

}  // namespace

void Likelihood::catch_up(const ExpansionRef* points, int count) const {
  for (int k = 0; k < count; ++k) {
    // `heavy_rounding` allows for few additions to a gradient that holds heavy rows.
    const Tally& tally = *points[k].tally;
    const bool far_behind =
        tally.heavy_rows > 0 && light_.size() > tally.rows + kMostRowsAfterHeavy;
    if (tally.epoch != epoch_ || far_behind) clear(points[k], dim());
    points[k].tally->forget_rows();  // until it is whole again, in case the pass is interrupted
  }
  const double scale = 1 / family_->dispersion();
  for (int k = 0, group; k < count; k += group) {
    const ExpansionRef* refs = points + k;
    const Index begin = refs->tally->rows;
    group = 1;
    if (!passes_) {
      for_each_span_group(light_, begin, [&](const kernel::Rows* spans, int size, Index rows) {
        add_custom_loss(*family_, spans, size, nullptr, refs->point);
        advance(*refs->tally, rows);
        report_work(rows, longest_row() + 1, refs->point.hessian);
      });
    } else {
      kernel::Point sweep[kPointsPerSweep];
      sweep[0] = refs->point;
      for (; group < std::min(count - k, kPointsPerSweep); ++group) {
        if (refs[group].tally->rows != begin || refs[group].tally->order != refs->tally->order)
          break;
        sweep[group] = refs[group].point;
      }
      for_each_span(light_, begin, [&](const kernel::Rows& rows) {
        if (refs->tally->order == Order::kRoughGradient && begin == 0) {
          rough_.add_loss(*passes_, light_, epoch_, refs->tally->rows, sweep, group);
        } else {
          passes_->loss(rows, scale, sweep, group);
        }
        for (int i = 0; i < group; ++i) advance(*refs[i].tally, length(rows));
        report_work(length(rows) * group, longest_row() + 1, refs->point.hessian);
      });
    }
    for (int i = 0; i < group; ++i) {
      if (refs[i].tally->heavy_rows < heavy_.size()) add_heavy_rows(refs[i]);
      bound_errors(refs[i]);
      refs[i].tally->epoch = epoch_;
    }
  }
}

void Likelihood::sum_rows_after(const Tally& head, Expansion<kAnyDim>& rest) const {
  clear(rest.ref(), dim());
  rest.epoch = head.epoch, rest.rows = head.rows;
  catch_up(rest);
}

void Likelihood::add_heavy_rows(const ExpansionRef& ref) const {
  Tally& tally = *ref.tally;
  const Index rows = heavy_.size() - tally.heavy_rows;
  poll_interrupt(rows * (1000 + dim() * dim()));
  if (tally.heavy_rows == 0) {
    tally.loss += promoted_loss_;
    tally.magnitude += std::abs(promoted_loss_);
  }
  add_heavy_loss(*family_, heavy_, tally.heavy_rows, ref.point);
  kernel::Sums unused;
  const kernel::Point curvature = {ref.point.theta, &unused, nullptr, ref.point.hessian};
  if (curvature.hessian) {
    for_each_span(heavy_, tally.heavy_rows, [&](const kernel::Rows& span) {
      passes_->loss(span, 1 / family_->dispersion(), &curvature, 1);
    });
  }
  tally.additions += chain_across(rows) + chain_of_heavy(rows);
  tally.heavy_rows = heavy_.size();
}

Bracket Likelihood::loss_at(const VectorView& theta) const {
  Tally tally;
  const ExpansionRef ref = {&tally, {theta.data(), &tally, nullptr, nullptr}};
  catch_up(&ref, 1);
  return tally.loss_bracket();
}

void Likelihood::curvature_floor(const double* theta, const double* hessian, Reach reach,
                                 double* floor) const {
  const Index d = dim();
  if (!has_floor_by_row()) {  // self-concordance alone
    const double rho = concordance_ * largest_norm_ * reach.length;
    const double factor = std::isfinite(rho) ? 2 * remainder_factor(-rho) : 0;
    for (Index i = 0; i < d * d; ++i) floor[i] = factor * hessian[i];
    return;
  }
  std::fill_n(floor, d * d, 0.0);
  const kernel::Spread spread = reach.root ? spread_of(*reach.root) : kernel::Spread{};
  for (const RowStore* store : {&light_, &heavy_}) {
    for_each_span(*store, 0, [&](const kernel::Rows& rows) {
      passes_->curvature_floor(rows, theta, reach.radius, reach.length, spread, floor);
      report_work(length(rows), d, true);
    });
  }
}

kernel::Spread Likelihood::spread_of(const Matrix& root) const {
  double size = 0;  // bounds the norm of |root| |x|
  for (Index j = 0; j < dim(); ++j) {
    if (column_scales_[j] > 0) size += column_scales_[j] * root.col(j).cwiseAbs().sum();
  }
  return {root.data(), kEpsilon * double(dim() + 2) * size};
}

void Likelihood::smoothed_loss(const Matrix& root, Expansion<kAnyDim>& point) const {
  const kernel::Spread spread = spread_of(root);
  const ExpansionRef ref = point.ref();
  clear(ref, dim());
  for (const RowStore* store : {&light_, &heavy_}) {
    for_each_span_group(*store, 0, [&](const kernel::Rows* spans, int count, Index rows) {
      add_smoothed(spans, count, spread, ref.point);
      advance(point, rows);
      report_work(rows, dim(), true);
    });
  }
  bound_errors(ref);
}

double Likelihood::smoothed_last_row(const Vector& mean, const kernel::Spread& spread,
                                     Vector& gradient, double& leverage) const {
  const RowStore& store = last_row_heavy_ ? heavy_ : light_;
  const kernel::Rows row = store.span_from(store.size() - 1);
  kernel::Sums sums;
  leverage += add_smoothed(&row, 1, spread, {mean.data(), &sums, gradient.data(), nullptr});
  const double reach = column_scales_.dot(mean.cwiseAbs()) + std::abs(store.shift());
  double error = kFormulaError * sums.magnitude + double(dim() + 1) * reach * sums.activity;
  if (!family_->is_canonical()) error += sums.magnitude + 2 * reach * store.r(store.size() - 1);
  return sums.loss + kEpsilon * error;
}

double Likelihood::add_smoothed(const kernel::Rows* spans, int count, const kernel::Spread& spread,
                                const kernel::Point& point) const {
  if (!passes_) {
    return add_custom_loss(*family_, spans, count, &spread, point);
  }
  double leverage = 0;
  for (int s = 0; s < count; ++s) {
    leverage += passes_->smoothed_loss(spans[s], spread, point);
  }
  return leverage;
}

}  // namespace anyglm
