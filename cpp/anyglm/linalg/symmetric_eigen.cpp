#include "anyglm/linalg/symmetric_eigen.hpp"

#include <Eigen/Eigenvalues>

namespace anyglm {

bool decompose_symmetric(const Matrix& matrix, Vector& values, Matrix& vectors) {
  if (!matrix.allFinite()) return false;
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix);
  values = solver.eigenvalues();
  vectors = solver.eigenvectors();
  return solver.info() == Eigen::Success;
}

double least_eigenvalue(const Matrix& matrix) {
  if (!matrix.allFinite()) return -kInfinity;
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix, Eigen::EigenvaluesOnly);
  return solver.info() == Eigen::Success ? solver.eigenvalues()[0] : -kInfinity;
}

// One Jacobi rotation, which is backward stable; Eigen's closed form for 2 x 2 is not.
bool decompose_symmetric(const Mat<2>& matrix, Vec<2>& values, Mat<2>& vectors) {
  if (!matrix.allFinite()) return false;
  Eigen::JacobiRotation<double> rotation;
  rotation.makeJacobi(matrix, 0, 1);
  vectors.setIdentity();
  vectors.applyOnTheRight(0, 1, rotation);
  values = (vectors.transpose() * matrix * vectors).diagonal();
  if (values[0] > values[1]) {
    std::swap(values[0], values[1]);
    vectors.col(0).swap(vectors.col(1));
  }
  return true;
}

}  // namespace anyglm
