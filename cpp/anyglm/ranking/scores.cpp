#include "anyglm/ranking/scores.hpp"

#include <algorithm>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/ranking/network.hpp"
#include "anyglm/ranking/tuning.hpp"

namespace anyglm {

Vector meeting_information(const Votes& votes, const Vector& theta, const Vector& ties) {
  Vector information(ties.size());
  for (Index e = 0; e < ties.size(); ++e) {
    const Meeting& meeting = votes.meetings[e];
    information[e] = (meeting.all.count() + ties[e]) * sigmoid_slope(meeting.dot(theta));
  }
  poll_interrupt(50 * std::int64_t(ties.size()));
  return information;
}

Vector fit_votes(const Votes& votes, const Vector& ties, const Vector& ridge, Vector theta) {
  constexpr int kMostSteps = 200;
  constexpr double kLastMove = 1e-5;  // Newton's method then leaves about its square
  for (int iteration = 0; iteration < kMostSteps; ++iteration) {
    Vector descent = -ridge.cwiseProduct(theta);
    for (Index e = 0; e < ties.size(); ++e) {
      const Meeting& meeting = votes.meetings[e];
      const double mean = sigmoid(meeting.dot(theta));
      meeting.add_to(descent,
                     meeting.all.points() - meeting.all.count() * mean + ties[e] * (0.5 - mean));
    }
    const Matrix hessian = laplacian(votes, meeting_information(votes, theta, ties));
    const Vector step = FactoredSum(hessian, ridge).solve(descent);
    double move = 0;
    for (const Meeting& each : votes.meetings) move = std::max(move, std::abs(each.dot(step)));
    // The curvature changes by at most e^move along the step, so this share of it lowers the loss.
    theta += (move > 0 ? std::log1p(move) / move : 1) * step;
    if (move < kLastMove) break;
  }
  return theta;
}

ShrunkScores::ShrunkScores(const Votes& votes) : theta(Vector::Zero(votes.dim())), ridge(theta) {
  const Vector no_ties = Vector::Zero(Index(votes.meetings.size()));
  ridge[votes.items] = 1 / tuning::kAdvantagePrior;
  // The variance falls by a twentieth or more each time, and has a floor.
  for (double variance = tuning::kMostScorePrior; votes.items > 0;) {
    ridge.head(votes.items).setConstant(1 / variance);
    theta = fit_votes(votes, no_ties, ridge, theta);
    const double wanted = std::max(tuning::kPriorPerTopScore * theta.head(votes.items).maxCoeff(),
                                   tuning::kLeastScorePrior);
    if (!(wanted < 0.95 * variance)) break;
    variance = wanted;
  }
}

}  // namespace anyglm
