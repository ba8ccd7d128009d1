// The items as a network whose links are meetings: what the links identify, and its linear systems.
#pragma once

#include "anyglm/linalg/blocked.hpp"
#include "anyglm/ranking/votes.hpp"

namespace anyglm {

// The groups of items that the meetings with a positive weight join.
class ItemGroups {
 public:
  // Each item alone.
  explicit ItemGroups(Index items);
  ItemGroups(const Votes& votes, const Vector& weights);

  Index count() const { return Index(members_.size()); }
  Index of(Index item) const { return group_[item]; }
  // The item with the most weight comes first, and is the group's anchor.
  const std::vector<Index>& members(Index group) const { return members_[group]; }
  Index anchor(Index group) const { return members_[group][0]; }

  // Whether those meetings tell the advantage from the scores, and two scores from each other.
  bool identify_advantage() const { return identify_advantage_; }
  bool identify(Index i, Index k) const {
    return group_[i] == group_[k] && (identify_advantage_ || level_[i] == level_[k]);
  }

  // A ridge on the anchors, and on the advantage if it is not identified. That leaves each x.theta
  // free, and makes these meetings' Laplacian invertible.
  Vector pins(const Matrix& laplacian) const;

 private:
  std::vector<Index> group_;
  // Scores at which x.theta = 0 on a spanning tree, for an advantage of 1.
  std::vector<Index> level_;
  std::vector<std::vector<Index>> members_;
  bool identify_advantage_ = false;
};

// The sum of weight x x' over the meetings.
Matrix laplacian(const Votes& votes, const Vector& weights);

Matrix matrix_product(const ConstPanel& a, const ConstPanel& b);

// L D L' of a symmetric matrix plus a diagonal, whose sum must be positive definite. If rounding
// loses a pivot, the diagonal is raised until it does not: a caller that needs a certificate checks
// its solution.
class FactoredSum {
 public:
  FactoredSum(const Matrix& matrix, const Vector& diagonal);

  Vector solve(Vector v) const;
  Matrix inverse_root() const;  // R, where R' R is the inverse
  Matrix inverse() const;
  double log_determinant() const { return factor_.diagonal().array().log().sum(); }

 private:
  Matrix factor_;
};

// Lowers each bound (i, k) on a difference to the least sum along a chain from i to k.
void close_under_chains(Matrix& upper);

}  // namespace anyglm
