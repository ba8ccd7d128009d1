// All that a leaderboard stores: the names, and a tally for each meeting in each cluster.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "anyglm/common/errors.hpp"
#include "anyglm/ranking/votes.hpp"

namespace anyglm {

inline constexpr Index kMaxRankedItems = kMaxDim;
inline constexpr double kMaxVotes = 1e12;

using Labels = std::vector<std::string>;

// `first`, `second` and `cluster` are positions in the lists of labels. A column with one entry
// stands for every row, and the cluster -1 is none.
struct VoteRows {
  Index size;
  const Labels &items, &clusters;
  VectorView first, second, result, count, advantage, cluster;
};

class VoteBook {
 public:
  // All or nothing. Every item in the list joins, even if it has no vote.
  void add(const VoteRows& rows);

  // Items are numbered in the order of their names, so the order of the rows leaves no trace.
  Labels items() const;
  Labels clusters() const;
  Index position(const std::string& item) const;  // -1 if there is none
  Votes votes() const;
  double count() const { return count_; }
  Index cluster_count() const { return Index(clusters_.size()); }

  // The tallies as rows of seven numbers: the positions of two items in `items()`, the advantage,
  // the position in `clusters()` or -1, and the wins, ties and losses. `restore` is for a new book.
  RowMatrix table() const;
  void restore(const Labels& items, const Labels& clusters, const RowsView& table);

 private:
  // With the items at their positions.
  std::vector<std::pair<std::uint64_t, VoteTally>> sorted_tallies() const;

  // Each label has the number that it got on arrival. A key packs a cluster's and two items'.
  std::map<std::string, Index> items_, clusters_;
  std::unordered_map<std::uint64_t, VoteTally> tallies_;
  double count_ = 0;
};

}  // namespace anyglm
