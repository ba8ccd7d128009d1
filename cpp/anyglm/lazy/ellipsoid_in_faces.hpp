// max x.theta over an ellipsoid, a space with faces, and perhaps one more plane, all in the outer
// ellipsoid's basis. Faces A theta <= b enter a bound through their multipliers alone: for any
// nu >= 0,
//
//   h(x) <= nu.b + h(x - A'nu),
//
// and the bounds for a ball then take the rest. So no bound rests on how well nu is found.
//
// In coordinates u where the ellipsoid is the unit ball, nu minimises nu.b + ||x - A'nu||.
// The method is that of Lawson and Hanson for non-negative least squares: add the most violated
// face, solve on the active ones, and drop a face whose multiplier falls to zero on the way.
#pragma once

#include <vector>

#include "anyglm/lazy/cutting_plane.hpp"

namespace anyglm {

class EllipsoidInFaces {
 public:
  EllipsoidInFaces(const Space& space, const OuterEllipsoid<kAnyDim>& outer);

  // It may stop early once the maximum is below `enough`. False if it finds no point.
  bool maximize(const Vector& x, const EllipsoidInBall<kAnyDim>& ellipsoid,
                const CuttingPlane<kAnyDim>* plane, double enough);
  const Vector& maximiser() const { return theta_; }

  // With the multipliers of the last call, writes x - A'nu and returns nu.b, rounded up by enough
  // to cover both.
  double take_out_faces(const Vector& x, Vector& rest) const;

 private:
  Index active() const { return Index(faces_.size()); }
  void follow_basis();
  bool solve(const Vector& x, const EllipsoidInBall<kAnyDim>& ellipsoid, double tau, double enough);
  bool add_violated_faces();
  void factor(Index k);
  void drop(Index k);
  bool settle_multipliers();

  const Space& space_;
  const OuterEllipsoid<kAnyDim>& outer_;
  Index bases_ = -1;
  // The last face is the plane. The normals are kept both as rows and as columns.
  Matrix normals_, normal_columns_;
  Vector offsets_;

  // Of one solve. u = (theta - centre) / scale, and the active normals in u are the columns of Q R.
  std::vector<Index> faces_;
  Vector nu_, scale_, centre_, room_;
  Matrix q_, q_rows_, inverse_r_;
  Vector along_, depth_;   // Q'x, and Q'u on the active faces
  Vector free_, nearest_;  // the rest of x, and the shortest u on those faces
  Vector theta_, work_, image_, target_, way_, excess_;
};

}  // namespace anyglm
