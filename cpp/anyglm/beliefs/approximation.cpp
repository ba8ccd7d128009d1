#include "anyglm/beliefs/approximation.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/linalg/shifted_system.hpp"

namespace anyglm {
namespace {

// A Newton step that moves the predictor by less than this is the last.
constexpr double kLastRowStep = 0.05;
constexpr int kMostRowSteps = 200;

}  // namespace

double Approximation::variance(const VectorView& x) {
  const Matrix& v = covariance();
  double sum = 0;
  for (Index j = 0; j < x.size(); ++j) {
    if (x[j] != 0) sum += x[j] * (x[j] * v(j, j) + 2 * short_dot(&v(0, j), x.data(), j));
  }
  return sum > 0 ? sum : 0;
}

// Newton's method on the derivative, with bisection where a step would be slow or leave the
// bracket.
RowEffect solve_row(const Family& family, double dispersion, double z, double q, double w,
                    double r) {
  double near = z, far = z, u = z, last_step = kInfinity;
  for (int steps = 0; steps < kMostRowSteps; ++steps) {
    const Family::RowLoss loss = family.row_loss(u, w, r);
    const double curvature = loss.second / dispersion, excess = q * loss.first / dispersion + u - z;
    const double step = -excess / (1 + q * curvature);
    if (steps == 0 && !std::isfinite(step)) break;
    if (std::abs(step) < kLastRowStep || family.is_quadratic()) return {u + step, curvature};
    if (steps == 0) far = z - excess;
    (excess * (far - z) < 0 ? near : far) = u;
    const bool helps = (u + step - near) * (u + step - far) < 0 && std::abs(step) < last_step / 2;
    last_step = std::abs(helps ? step : (far - near) / 2);
    u = helps ? u + step : (near + far) / 2;
  }
  return {std::nan(""), std::nan("")};
}

void add_row(const RowEffect& effect, double z, double q, const Vector& image, Vector& mean,
             Matrix& covariance) {
  if (!(q > 0)) return;
  mean += (effect.mode - z) / q * image;
  const double root = std::sqrt(effect.curvature / (1 + effect.curvature * q));
  for (Index j = 0; j < image.size(); ++j) covariance.col(j) -= (root * image[j]) * (root * image);
}

void invert(const Matrix& matrix, Matrix& inverse) {
  const Index dim = matrix.rows();
  DenseSystem<kAnyDim> system(dim);
  system.reset(matrix);
  system.shift(0);
  Matrix root;
  system.inverse_root(root);
  inverse.resize(dim, dim);
  for (Index j = 0; j < dim; ++j) {
    for (Index i = 0; i <= j; ++i) {
      inverse(i, j) = inverse(j, i) = short_dot(&root(j, i), &root(j, j), dim - j);
    }
    poll_interrupt(j * (dim - j));
  }
}

}  // namespace anyglm
