#include "anyglm/ranking/network.hpp"

#include <algorithm>

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"

namespace anyglm {

ItemGroups::ItemGroups(Index items) : group_(items), level_(items), members_(items) {
  for (Index item = 0; item < items; ++item) group_[item] = item, members_[item] = {item};
}

ItemGroups::ItemGroups(const Votes& votes, const Vector& weights) : ItemGroups(votes.items) {
  Vector totals = Vector::Zero(votes.items);
  for (Index e = 0; e < weights.size(); ++e) {
    if (!(weights[e] > 0)) continue;
    const Meeting& meeting = votes.meetings[e];
    totals[meeting.first] += weights[e], totals[meeting.second] += weights[e];
    const Index kept = group_[meeting.first], joined = group_[meeting.second];
    const Index gap = level_[meeting.first] - level_[meeting.second] + meeting.advantage;
    if (kept == joined) {
      identify_advantage_ |= gap != 0;
      continue;
    }
    for (const Index item : members_[joined]) {
      group_[item] = kept, level_[item] += gap;
      members_[kept].push_back(item);
    }
    members_[joined].clear();
  }
  const auto is_empty = [](const std::vector<Index>& items) { return items.empty(); };
  members_.erase(std::remove_if(members_.begin(), members_.end(), is_empty), members_.end());
  const auto lighter = [&](Index i, Index k) { return totals[i] < totals[k]; };
  for (Index group = 0; group < count(); ++group) {
    std::vector<Index>& items = members_[group];
    std::iter_swap(items.begin(), std::max_element(items.begin(), items.end(), lighter));
    for (const Index item : items) group_[item] = group;
  }
}

Vector ItemGroups::pins(const Matrix& laplacian) const {
  Vector pins = Vector::Zero(Index(group_.size()) + 1);
  for (Index group = 0; group < count(); ++group) pins[anchor(group)] = 1;
  pins[pins.size() - 1] = !identify_advantage_;
  return pins.cwiseProduct(laplacian.diagonal().cwiseMax(1));
}

Matrix laplacian(const Votes& votes, const Vector& weights) {
  Matrix total = Matrix::Zero(votes.dim(), votes.dim());
  for (Index e = 0; e < weights.size(); ++e) votes.meetings[e].add_to(total, weights[e]);
  return total;
}

Matrix matrix_product(const ConstPanel& a, const ConstPanel& b) {
  poll_interrupt(std::int64_t(a.size()) * b.cols() / 8);
  Matrix product = Matrix::Zero(a.rows(), b.cols());
  subtract_product(a, b, product);
  product *= -1;
  return product;
}

FactoredSum::FactoredSum(const Matrix& matrix, const Vector& diagonal) {
  for (const double damping : {0.0, 1e-12, 1e-8, 1e-4}) {
    poll_interrupt(std::int64_t(matrix.size()) * matrix.cols() / 24);
    factor_ = matrix;
    factor_.diagonal() += diagonal + damping * matrix.diagonal();
    if (factorize_blocked(factor_)) return;
  }
  fail("the information in the votes is not finite");
}

Vector FactoredSum::solve(Vector v) const {
  solve_blocked(factor_, factor_.diagonal().cwiseInverse(), v);
  return v;
}

Matrix FactoredSum::inverse_root() const {
  Matrix root;
  invert_blocked(factor_, root);
  root.array().colwise() /= factor_.diagonal().array().sqrt();
  return root;
}

Matrix FactoredSum::inverse() const {
  const Matrix root = inverse_root();
  return matrix_product(Matrix(root.transpose()), root);
}

// Floyd and Warshall's algorithm. The margin covers the rounding of a sum below 500 in size.
void close_under_chains(Matrix& upper) {
  for (Index via = 0; via < upper.rows(); ++via) {
    poll_interrupt(upper.size());
    for (Index k = 0; k < upper.cols(); ++k) {
      const double rest = upper(via, k) + margin::kClosedForm * (1 + std::abs(upper(via, k)));
      if (rest < kInfinity) upper.col(k) = upper.col(k).array().min(upper.col(via).array() + rest);
    }
  }
}

}  // namespace anyglm
