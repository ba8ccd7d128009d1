#include "anyglm/likelihood/heavy_rows.hpp"

namespace anyglm {

void add_heavy_loss(const Family& family, const RowStore& rows, Index begin,
                    const kernel::Point& point) {
  // Sums counts rounding errors in units of a double's epsilon.
  constexpr double kPrecisionRatio = kWideEpsilon / kEpsilon;
  const Index dim = rows.dim();
  std::vector<Wide> gradient(dim);
  Wide loss = 0, magnitude = 0, activity = 0;
  for (Index i = begin; i < rows.size(); ++i) {
    Wide z = rows.shift();
    rows.for_each_entry(i, [&](Index j, double x) { z += Wide(x) * point.theta[j]; });
    const Term::WideLoss row =
        family.term()->wide_loss(z, rows.w(i), rows.r(i), family.dispersion());
    loss += row.loss;
    magnitude += abs(row.loss) + kPrecisionRatio * row.loss_size;
    activity += kPrecisionRatio * row.residual_size;
    rows.for_each_entry(i, [&](Index j, double x) { gradient[j] += row.residual * x; });
  }
  point.sums->loss += double(loss);
  point.sums->magnitude += double(magnitude);
  point.sums->activity += double(activity * (1 + Wide(double(rows.size() - begin)) / 1024));
  for (Index j = 0; point.gradient && j < dim; ++j) point.gradient[j] += double(gradient[j]);
}

}  // namespace anyglm
