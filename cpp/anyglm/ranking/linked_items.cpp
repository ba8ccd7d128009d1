// Bounds on D_i - D_k in two steps. Item i's own equation, with a line under each of its rises,
// bounds how far D_i lies above an average p_i.D over its opponents; likewise for k, from below.
// Then (p_i - p_k).D is read from the whole network: with a slope c for each meeting, H = sum c x
// x' and H y = p_i - p_k,
//
//   (p_i - p_k).D = y.G + sum (x.y) (c t - rise(t)).
#include <algorithm>
#include <cmath>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/rounding.hpp"
#include "anyglm/ranking/own_equations.hpp"
#include "anyglm/ranking/tuning.hpp"

namespace anyglm {
namespace {

// The meetings as lines: slope t - rise(t) lies within `error` of a middle value. A meeting with an
// infinite range has the slope 0.
struct Lines {
  Vector slopes, errors;
  Vector middles;  // the sum of x times the middle value
};

Lines fit_lines(const Votes& votes, const ScoreRanges& ranges) {
  const auto count = Index(votes.meetings.size());
  Vector finite(count);
  for (Index e = 0; e < count; ++e) finite[e] = ranges.curves[e].range.width() < kInfinity;
  const bool advantage_is_usable =
      ranges.advantage.width() < kInfinity && ItemGroups(votes, finite).identify_advantage();
  Lines lines{Vector::Zero(count), Vector(count), Vector::Zero(votes.dim())};
  for (Index e = 0; e < count; ++e) {
    poll_interrupt(500);
    const RiseCurve& curve = ranges.curves[e];
    const auto [low, high] = curve.range;
    Bracket shortfall{-curve.rise(high), -curve.rise(low)};
    if (finite[e] != 0 && (!votes.meetings[e].advantage || advantage_is_usable)) {
      const double slope = lines.slopes[e] = curve.chord_slope(low, high);
      shortfall = {-curve.seen_by(-1).most_shortfall(slope), curve.most_shortfall(slope)};
    }
    lines.errors[e] = shortfall.width() / 2;
    votes.meetings[e].add_to(lines.middles, (shortfall.lower + shortfall.upper) / 2);
  }
  return lines;
}

// For each coordinate j, with y its column of `potentials`, in the gauge where the anchors are 0:
//
//   sign D_j <= (own_j e_j + y).G + y.middles + sum |x.y| error + offset_j.
struct Side {
  Vector own, offsets;
  Matrix potentials;
};

class LinkedItems {
 public:
  LinkedItems(const ScoreEquation& equation, const ScoreRanges& ranges)
      : equation_(equation),
        votes_(equation.votes),
        ranges_(ranges),
        lines_(fit_lines(votes_, ranges)),
        groups_(votes_, lines_.slopes),
        network_(laplacian(votes_, lines_.slopes)) {}

  LinkedBounds solve() const;

 private:
  Side side(double sign, const Matrix& inverse) const;
  Vector solver_errors(const Matrix& wanted, const Matrix& potentials) const;
  double alone(const Side& side, Index j) const;
  void bound_pairs(const Side& up, const Side& down, Matrix& upper) const;
  Matrix scaled_flows(const Matrix& potentials) const;

  const ScoreEquation& equation_;
  const Votes& votes_;
  const ScoreRanges& ranges_;
  const Lines lines_;
  const ItemGroups groups_;
  const Matrix network_;
};

// Bounds (wanted - H y).D for each column, and the rounding of sums with y. A chain of meetings
// leads from any item to its anchor.
Vector LinkedItems::solver_errors(const Matrix& wanted, const Matrix& potentials) const {
  double widest = 0;
  for (Index e = 0; e < lines_.slopes.size(); ++e) {
    if (lines_.slopes[e] == 0) continue;
    const double advantage = votes_.meetings[e].advantage ? ranges_.advantage.width() : 0;
    widest = std::max(widest, ranges_.curves[e].range.width() + advantage);
  }
  Matrix residuals = wanted;
  subtract_product(network_, potentials, residuals);
  for (Index group = 0; group < groups_.count(); ++group)
    residuals.row(groups_.anchor(group)).setZero();
  Vector errors(votes_.dim());
  for (Index j = 0; j < errors.size(); ++j) {
    // Each entry of H and of `wanted` is a sum of up to 3 dim terms, and H has three entries for
    // each of those on its diagonal. The advantage's entries are sums over all the meetings.
    const double sizes = 3 + 3 * network_.diagonal().dot(potentials.col(j).cwiseAbs());
    const double rounding = margin::dot(4 * votes_.dim() + lines_.slopes.size()) * sizes;
    errors[j] = (residuals.col(j).lpNorm<1>() + rounding) * widest * double(votes_.items) +
                potentials.col(j).cwiseAbs().dot(equation_.rounding);
  }
  return errors;
}

Side LinkedItems::side(double sign, const Matrix& inverse) const {
  const OwnEquations equations(equation_, ranges_, lines_.slopes, sign);
  Side side{equations.weights, equations.offsets, matrix_product(inverse, equations.averages)};
  // A constant on a group carries no flow. The ellipsoids prefer the one that centres it.
  for (Index group = 0; group < groups_.count(); ++group) {
    auto rows = side.potentials(groups_.members(group), Eigen::placeholders::all);
    const Eigen::RowVectorXd means = rows.colwise().mean();
    rows.rowwise() -= means;
  }
  side.offsets += solver_errors(equations.averages, side.potentials);
  return side;
}

// (x.y) error, with a row for each meeting and a column for each y.
Matrix LinkedItems::scaled_flows(const Matrix& potentials) const {
  Matrix flows(lines_.errors.size(), potentials.cols());
  for (Index j = 0; j < flows.cols(); ++j) {
    for (Index e = 0; e < flows.rows(); ++e)
      flows(e, j) = votes_.meetings[e].dot(potentials.col(j)) * lines_.errors[e];
  }
  return flows;
}

// The bound on sign D_j, for the advantage.
double LinkedItems::alone(const Side& side, Index j) const {
  const VoteNoise& noise = equation_.noise;
  Vector v = side.potentials.col(j);
  const double squared_norm = v.squaredNorm();
  const double variance =
      v.dot(noise.variance() * v) + margin::kAnyDot * noise.variance().trace() * 4 * squared_norm;
  double luck = noise.by_bets(j, side.own[j], j, 0) + noise.by_ellipsoids(variance, squared_norm);
  const double lines = scaled_flows(v).lpNorm<1>() + v.dot(lines_.middles);
  v[j] += side.own[j];
  luck = std::min(luck, noise.by_bets(v));
  return std::max(v.dot(equation_.surplus) + luck, 0.0) + lines + side.offsets[j];
}

// Upper bounds on (a_i + b_k)' M (a_i + b_k) for all columns i and k, given M a and M b. `size`
// bounds the norm of M with each entry made positive.
Matrix forms_of_sums(const Matrix& a, const Matrix& b, const Matrix& m_a, const Matrix& m_b,
                     double size) {
  const double error = 4 * margin::kAnyDot * size;
  Matrix forms = 2 * matrix_product(Matrix(a.transpose()), m_b);
  forms.colwise() += (a.cwiseProduct(m_a + error * a)).colwise().sum().transpose();
  forms.rowwise() += (b.cwiseProduct(m_b + error * b)).colwise().sum();
  return forms.cwiseMax(0);
}

Matrix forms_of_sums(const Matrix& a, const Matrix& b, const Matrix& laplacian) {
  return forms_of_sums(a, b, matrix_product(laplacian, a), matrix_product(laplacian, b),
                       3 * laplacian.diagonal().maxCoeff());
}

void LinkedItems::bound_pairs(const Side& up, const Side& down, Matrix& upper) const {
  const VoteNoise& noise = equation_.noise;
  const Matrix &a = up.potentials, &b = down.potentials;
  const Matrix variances = forms_of_sums(a, b, noise.variance());
  const Matrix squared_norms = forms_of_sums(a, b, a, b, 1);

  const auto surpluses = [&](const Side& side) -> Vector {
    return side.potentials.transpose() * equation_.surplus +
           side.own.cwiseProduct(equation_.surplus);
  };
  const Vector up_surpluses = surpluses(up), down_surpluses = surpluses(down);
  const Vector up_offsets = up.offsets + a.transpose() * lines_.middles;
  const Vector down_offsets = down.offsets + b.transpose() * lines_.middles;

  // On a small board each pair gets sums of its own, over the meetings and over the items. A large
  // one bounds sum |x.y| error by Cauchy and Schwarz, and y.Z by the ellipsoids alone.
  const std::int64_t work = lines_.errors.size() + 30 * votes_.items;
  const bool is_small = square(double(votes_.items)) * double(work) <= tuning::kPairwiseWork;
  Matrix up_flows, down_flows, line_errors;
  if (is_small) {
    up_flows = scaled_flows(a), down_flows = scaled_flows(b);
  } else {
    const Vector weights = lines_.errors.cwiseMax(0) * (1 + margin::kSecondOrder);
    line_errors = (forms_of_sums(a, b, laplacian(votes_, weights)) * weights.sum()).cwiseSqrt();
  }

  Vector v;
  for (Index k = 0; k < votes_.items; ++k) {
    poll_interrupt(votes_.items * (is_small ? work : 100));
    for (Index i = 0; i < votes_.items; ++i) {
      if (i == k || !groups_.identify(i, k)) continue;
      double luck = noise.by_bets(i, up.own[i], k, down.own[k]) +
                    noise.by_ellipsoids(variances(i, k), squared_norms(i, k));
      if (is_small) {
        v = a.col(i) + b.col(k);
        v[i] += up.own[i], v[k] += down.own[k];
        luck = std::min(luck, noise.by_bets(v));
      }
      const double lines =
          is_small ? (up_flows.col(i) + down_flows.col(k)).lpNorm<1>() : line_errors(i, k);
      const double points = std::max(up_surpluses[i] + down_surpluses[k] + luck, 0.0);
      upper(i, k) = points + lines + up_offsets[i] + down_offsets[k];
    }
  }
}

LinkedBounds LinkedItems::solve() const {
  const Index items = votes_.items;
  LinkedBounds found{groups_, {Matrix::Constant(items, items, kInfinity), {}}};
  found.bounds.upper.diagonal().setZero();
  if (groups_.count() == items) return found;
  const Matrix inverse = FactoredSum(network_, groups_.pins(network_)).inverse();
  const Side up = side(1, inverse), down = side(-1, inverse);
  bound_pairs(up, down, found.bounds.upper);
  if (groups_.identify_advantage())
    found.bounds.advantage = {-alone(down, items), alone(up, items)};
  return found;
}

}  // namespace

LinkedBounds bound_linked_items(const ScoreEquation& equation, const ScoreRanges& ranges) {
  return LinkedItems(equation, ranges).solve();
}

}  // namespace anyglm
