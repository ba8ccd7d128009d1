// The logistic loss, gradient and Hessian as a plain scalar loop over libm: one exp and one log1p a
// row. It is the baseline for the vectorised pass in bench/speed/table.py.
#include <cmath>

template <int D>
double pass(const double* x, const double* r, long rows, const double* theta, double* gradient,
            double* hessian) {
  double loss = 0, g[D] = {}, h[D][D] = {};
  for (long s = 0; s < rows; ++s, x += D) {
    double z = 0;
    for (int j = 0; j < D; ++j) z += x[j] * theta[j];
    const double e = std::exp(-std::abs(z)), rarer = e / (1 + e);
    loss += std::log1p(e) + (z + std::abs(z)) / 2 - r[s] * z;
    const double residual = 0.5 + std::copysign(0.5 - rarer, z) - r[s], slope = rarer * (1 - rarer);
    for (int j = 0; j < D; ++j) {
      g[j] += residual * x[j];
      for (int k = 0; k <= j; ++k) h[j][k] += slope * x[j] * x[k];
    }
  }
  for (int j = 0; j < D; ++j) {
    gradient[j] = g[j];
    for (int k = 0; k <= j; ++k) hessian[j * D + k] = hessian[k * D + j] = h[j][k];
  }
  return loss;
}

extern "C" double scalar_pass(const double* x, const double* r, long rows, const double* theta,
                              double* gradient, double* hessian) {
  return pass<2>(x, r, rows, theta, gradient, hessian);
}
