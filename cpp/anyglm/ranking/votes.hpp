// The votes so far, as totals. A vote between items i and k is a row x = e_i - e_k + a e_advantage,
// where a is 1 if i has the advantage, -1 if k has it, and otherwise 0. With K items, a vector of
// scores therefore has K + 1 coordinates.
#pragma once

#include <array>
#include <vector>

#include "anyglm/common/types.hpp"

namespace anyglm {

// Results, as one side sees them.
struct VoteTally {
  double wins = 0, ties = 0, losses = 0;

  double count() const { return wins + ties + losses; }
  double points() const { return wins + ties / 2; }
  // As the side with this sign in x sees them.
  VoteTally seen_by(double sign) const { return sign > 0 ? *this : VoteTally{losses, ties, wins}; }

  void operator+=(const VoteTally& other) {
    wins += other.wins, ties += other.ties, losses += other.losses;
  }
};

// All the votes that share one x, with first < second.
struct Meeting {
  struct Entry {
    Index at;
    double sign;
  };

  int first, second, advantage;
  VoteTally all, unclustered;

  // The entries of x, in a vector whose last coordinate is `items`. The third may be 0.
  std::array<Entry, 3> entries(Index items) const {
    return {{{first, 1}, {second, -1}, {items, double(advantage)}}};
  }

  template <class Scores>
  double dot(const Scores& theta) const {
    return theta[first] - theta[second] + advantage * theta[theta.size() - 1];
  }

  // total += amount x
  void add_to(Vector& total, double amount) const {
    for (const auto [at, sign] : entries(total.size() - 1)) total[at] += sign * amount;
  }

  // total += weight x x'
  void add_to(Matrix& total, double weight) const {
    const auto x = entries(total.rows() - 1);
    for (const Entry& row : x) {
      for (const Entry& column : x) total(row.at, column.at) += row.sign * column.sign * weight;
    }
  }

  // x' m x
  double form(const Matrix& m) const {
    return dot(m.col(first)) - dot(m.col(second)) + advantage * dot(m.col(m.cols() - 1));
  }
};

struct Votes {
  // The votes of one cluster in one meeting.
  struct Part {
    Index meeting;
    VoteTally tally;
  };

  Index items = 0;
  std::vector<Meeting> meetings;  // sorted by their items; each has a vote
  std::vector<std::vector<Part>> clusters;

  Index dim() const { return items + 1; }
};

// What both methods answer with.
struct ScoreBounds {
  Matrix upper;  // (i, k): at least the score of item i less that of item k
  Bracket advantage;

  // The most that the advantage can be, times a sign of -1, 0 or 1.
  double most_advantage(int sign) const {
    return sign == 0 ? 0 : sign > 0 ? advantage.upper : -advantage.lower;
  }

  // Of x.theta.
  Bracket of(const Meeting& m) const {
    return {-upper(m.second, m.first) - most_advantage(-m.advantage),
            upper(m.first, m.second) + most_advantage(m.advantage)};
  }
};

}  // namespace anyglm
