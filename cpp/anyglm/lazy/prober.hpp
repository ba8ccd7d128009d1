// Brackets on h(x) from readings of the loss and its slope, with no Hessian. A reading comes from
// the cubic model, or from a pass of O(n d) that several arms share. The outer ellipsoid's
// curvatures, scaled, stand in for the Hessian in choosing where to read; the bounds rest on
// convexity alone.
#pragma once

#include <optional>

#include "anyglm/lazy/aim_model.hpp"
#include "anyglm/lazy/ellipsoid_in_faces.hpp"
#include "anyglm/lazy/newton_brackets.hpp"
#include "anyglm/lazy/plane_memory.hpp"
#include "anyglm/lazy/reading.hpp"

namespace anyglm {

template <int D>
struct Probe : Pursuit<D> {
  Index arm = 0;
  Expansion<D> point;  // its parameter is where to read next if `aimed`, or else was read last
  bool aimed = false, recalled = false;
  Vec<D> rotated_x, rotated_theta;
  Index basis = -1;  // that those two are in, if `point` was chosen for x

  // Of the last reading.
  Vec<D> rotated_gradient, read_at;
  Vec<D> ratios;  // of the loss's curvatures near the point to the outer ellipsoid's
  double loss = 0, doubt = 0;
  int readings = 0, passes = 0;

  explicit Probe(Index dim)
      : Pursuit<D>(dim), point(dim, Order::kGradient), rotated_x(dim), rotated_theta(dim) {}
};

template <int D>
class Prober {
 public:
  Prober(const Space& space, const Likelihood& likelihood, OuterEllipsoid<D>& outer);

  // Chooses the next point for a probe whose x and rotated_x are set. False if there is none.
  bool aim(Probe<D>& probe, const Sublevel<D>& set);

  // Aims at the point that the same arm had in an earlier round.
  void recall(Probe<D>& probe) const;

  // Makes the probe's point ready for a pass, in single precision if an error of `affordable` in
  // the loss allows it.
  void prepare_pass(Probe<D>& probe, double affordable) const;
  // False if that pass overflowed.
  bool read_pass(const Probe<D>& probe, Reading& out) const;

  // At least x.theta in the outer ellipsoid and the space. It may stop at a looser bound below
  // `enough`, as the next does.
  double outer_bound(const Vec<D>& rotated_x, double enough);

  // The same from the plane that this place in the list had in an earlier round, if it had one.
  PlaneMemory<D>& memory() { return memory_; }
  double remembered_bound(Index arm, const Vec<D>& rotated_x, double level, double enough);

  // Narrows `value` by a reading at the probe's point.
  void bound(const Probe<D>& probe, const Reading& reading, const Sublevel<D>& set, double enough,
             Bracket& value);

  // Learns where to read next from the reading that `bound` has just found to be above `enough`.
  // False if it shows no way.
  bool learn(Probe<D>& probe, const Reading& reading, const Sublevel<D>& set);

 private:
  // At least the distance from the probe's point to any point of the set.
  double distance(const Probe<D>& probe) const;
  double cut_by(const CuttingPlane<D>& plane, const Vec<D>& rotated_x, const Vec<D>& point,
                double enough);
  bool maximize(const EllipsoidInBall<D>& model, Probe<D>& probe);
  void follow_secant(Probe<D>& probe);
  const Space& space_;
  const Likelihood& likelihood_;
  OuterEllipsoid<D>& outer_;
  std::optional<EllipsoidInFaces> faces_;
  AimModel<D> model_;
  PlaneMemory<D> memory_;
  Vec<D> slope_;
  double last_tau_ = 0;
  Vec<D> curvatures_, centre_, work_;
};

}  // namespace anyglm
