#include "anyglm/ranking/own_equations.hpp"

#include "anyglm/common/interrupt.hpp"

namespace anyglm {

OwnEquations::OwnEquations(const ScoreEquation& equation, const ScoreRanges& ranges,
                           const Vector& information, double sign) {
  const Votes& votes = equation.votes;
  // A line should be close where the coordinate will be at its bound, which is about here.
  const Vector totals = laplacian(votes, information).diagonal();
  Vector expected(votes.dim());
  for (Index j = 0; j < votes.dim(); ++j) {
    const double points = sign * equation.surplus[j] + equation.noise.by_bets(j, sign, j, 0);
    expected[j] = totals[j] > 0 ? std::max(points, 0.0) / totals[j] : 0;
  }

  offsets = equation.rounding;
  averages.setZero(votes.dim(), votes.dim());
  for (Index e = 0; e < information.size(); ++e) {
    poll_interrupt(1000);
    const auto x = votes.meetings[e].entries(votes.items);
    for (const auto [j, entry] : x) {
      if (entry == 0) continue;
      const RiseCurve curve = ranges.curves[e].seen_by(sign * entry);
      if (information[e] == 0) {
        offsets[j] -= curve.rise(curve.range.lower);
        continue;
      }
      const double slope = curve.envelope_slope(expected[j]);
      offsets[j] += curve.most_shortfall(slope);
      for (const auto [other, value] : x) averages(other, j) -= slope * entry * value;
    }
  }
  weights = (totals.array() > 0).select(-sign / averages.diagonal().array(), 0);
  offsets.array() *= weights.array().abs();
  averages.diagonal().setZero();
  averages.array().rowwise() *= weights.transpose().array();
}

}  // namespace anyglm
