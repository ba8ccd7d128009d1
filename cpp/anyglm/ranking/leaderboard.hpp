// Ranks from votes. The votes are stored as totals, and everything else is worked out when it is
// first asked for after a change.
#pragma once

#include <memory>

#include "anyglm/common/object_lock.hpp"
#include "anyglm/ranking/pair_choice.hpp"
#include "anyglm/ranking/vote_book.hpp"

namespace anyglm {

class Leaderboard {
 public:
  enum class Method { kExact, kAsymptotic };

  struct Difference {
    double estimate;
    Bracket interval;
    double p_value;  // against 0, allowing for all the pairs
  };

  explicit Leaderboard(double delta);
  ~Leaderboard();

  ObjectLock& lock() { return lock_; }
  const VoteBook& book() const { return book_; }
  void update(const VoteRows& rows);
  void restore(const Labels& items, const Labels& clusters, const RowsView& table);

  // Items are numbered as in `book().items()`, and the advantage comes after them.
  const Vector& scores();
  const ScoreBounds& bounds(Method method);
  // A row for each item: its best and its worst possible rank, from 1.
  RowMatrix ranks(Method method);
  // A row for each item: its votes, and the number of the group of items that it is joined to.
  RowMatrix records();
  bool has_advantage();
  Difference difference(Index i, Index k, Method method);
  std::vector<ItemPair> next_pairs(Index count);

 private:
  struct Analysis;
  Analysis& analysis();
  double exact_p_value(Index i, Index k);

  ObjectLock lock_;
  double delta_;
  VoteBook book_;
  std::unique_ptr<Analysis> analysis_;
};

}  // namespace anyglm
