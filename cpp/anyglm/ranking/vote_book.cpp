#include "anyglm/ranking/vote_book.hpp"

#include <algorithm>
#include <cmath>

#include "anyglm/common/archive.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

using Numbering = std::map<std::string, Index>;
using KeyedTally = std::pair<std::uint64_t, VoteTally>;

constexpr Index kTableColumns = 7;

struct VoteKey {
  static constexpr int kItemBits = 11, kClusterBits = 40;
  static_assert(kMaxRankedItems <= 1 << kItemBits);

  Index first, second, advantage;
  Index cluster;  // 0 for none, and otherwise its number + 1

  // Turns the vote round if first > second. Keys sort by meeting, and then by cluster.
  KeyedTally pack(const VoteTally& tally) const {
    if (first > second) return VoteKey{second, first, -advantage, cluster}.pack(tally.seen_by(-1));
    const auto meeting = std::uint64_t((first << kItemBits | second) << 2 | (advantage + 1));
    return {meeting << kClusterBits | std::uint64_t(cluster), tally};
  }

  static VoteKey unpack(std::uint64_t key) {
    const auto meeting = Index(key >> kClusterBits);
    return {meeting >> (kItemBits + 2), (meeting >> 2) % (1 << kItemBits), meeting % 4 - 1,
            Index(key % (std::uint64_t(1) << kClusterBits))};
  }
};

// The number of each label. Those that are not yet `known` go into `fresh`.
std::vector<Index> number_labels(const Labels& labels, const Numbering& known, Numbering& fresh) {
  std::vector<Index> numbers;
  numbers.reserve(labels.size());
  for (const std::string& label : labels) {
    poll_interrupt(500);
    const auto found = known.find(label);
    const auto next = Index(known.size() + fresh.size());
    numbers.push_back((found != known.end() ? found : fresh.emplace(label, next).first)->second);
  }
  return numbers;
}

double cell(const VectorView& column, Index row) { return column[column.size() == 1 ? 0 : row]; }

Index number_at(const std::vector<Index>& numbers, const VectorView& column, Index row) {
  const double position = cell(column, row);
  if (!(position >= 0 && position < double(numbers.size()))) fail("row ", row, " has no label");
  return numbers[std::size_t(position)];
}

VoteTally tally_of_row(const VoteRows& rows, Index row) {
  const double result = cell(rows.result, row), count = cell(rows.count, row);
  if (result != 0 && result != 0.5 && result != 1) {
    fail("result is ", result, " in row ", row,
         ": it must be 1 if the first item won, 0 if the second did, or 0.5 for a tie. For totals, "
         "give each of the three a row with its count");
  }
  if (!(count >= 0 && count <= kMaxVotes) || count != std::floor(count))
    fail("count is ", count, " in row ", row, ": it must be a whole number from 0 to ", kMaxVotes);
  return {count * (result == 1), count * (result == 0.5), count * (result == 0)};
}

Index advantage_of_row(const VoteRows& rows, Index row) {
  const double advantage = cell(rows.advantage, row);
  if (advantage != 0 && std::abs(advantage) != 1) {
    fail("advantage is ", advantage, " in row ", row,
         ": it must be 1 if the first item has it, -1 if the second does, or 0");
  }
  return Index(advantage);
}

}  // namespace

void VoteBook::add(const VoteRows& rows) {
  for (const VectorView* column :
       {&rows.first, &rows.second, &rows.result, &rows.count, &rows.advantage, &rows.cluster}) {
    if (column->size() != 1 && column->size() != rows.size) fail("the columns' lengths differ");
  }
  Numbering new_items, new_clusters;
  const std::vector<Index> items = number_labels(rows.items, items_, new_items);
  if (const auto total = Index(items_.size() + new_items.size()); total > kMaxRankedItems)
    fail("a leaderboard holds at most ", kMaxRankedItems, " items, and this would make ", total);
  const std::vector<Index> clusters = number_labels(rows.clusters, clusters_, new_clusters);

  decltype(tallies_) batch;
  double count = count_;
  for (Index row = 0; row < rows.size; ++row) {
    poll_interrupt(100);
    const VoteKey key{
        number_at(items, rows.first, row), number_at(items, rows.second, row),
        advantage_of_row(rows, row),
        cell(rows.cluster, row) == -1 ? 0 : number_at(clusters, rows.cluster, row) + 1};
    if (key.first == key.second) fail("row ", row, " has the same item as first and as second");
    const auto [packed, tally] = key.pack(tally_of_row(rows, row));
    if (tally.count() > 0) batch[packed] += tally;
    count += tally.count();
  }
  if (count > kMaxVotes) fail("a leaderboard holds at most ", kMaxVotes, " votes");
  if (const std::size_t most = tallies_.size() + batch.size(); most >= tallies_.bucket_count())
    tallies_.reserve(2 * most);

  // Nothing below allocates. `merge` moves the new keys, and leaves the others behind.
  items_.merge(new_items);
  clusters_.merge(new_clusters);
  tallies_.merge(batch);
  for (const auto& [key, tally] : batch) tallies_.find(key)->second += tally;
  count_ = count;
}

Labels VoteBook::items() const {
  Labels names;
  for (const auto& entry : items_) names.push_back(entry.first);
  return names;
}

Labels VoteBook::clusters() const {
  Labels labels(clusters_.size());
  for (const auto& [label, number] : clusters_) labels[number] = label;
  return labels;
}

Index VoteBook::position(const std::string& item) const {
  const auto found = items_.find(item);
  return found == items_.end() ? -1 : std::distance(items_.begin(), found);
}

std::vector<KeyedTally> VoteBook::sorted_tallies() const {
  std::vector<Index> position(items_.size());
  Index next = 0;
  for (const auto& entry : items_) position[entry.second] = next++;
  std::vector<KeyedTally> sorted;
  sorted.reserve(tallies_.size());
  for (const auto& [packed, tally] : tallies_) {
    poll_interrupt(100);
    VoteKey key = VoteKey::unpack(packed);
    key.first = position[key.first], key.second = position[key.second];
    sorted.push_back(key.pack(tally));
  }
  std::sort(sorted.begin(), sorted.end(), [](auto& a, auto& b) { return a.first < b.first; });
  return sorted;
}

Votes VoteBook::votes() const {
  Votes votes{Index(items_.size()), {}, decltype(Votes::clusters)(clusters_.size())};
  std::uint64_t current = 0;  // which is no meeting
  for (const auto& [packed, tally] : sorted_tallies()) {
    const VoteKey key = VoteKey::unpack(packed);
    if (packed >> VoteKey::kClusterBits != current)
      votes.meetings.push_back({int(key.first), int(key.second), int(key.advantage), {}, {}});
    current = packed >> VoteKey::kClusterBits;
    votes.meetings.back().all += tally;
    if (key.cluster) {
      votes.clusters[key.cluster - 1].push_back({Index(votes.meetings.size()) - 1, tally});
    } else {
      votes.meetings.back().unclustered = tally;
    }
  }
  return votes;
}

RowMatrix VoteBook::table() const {
  RowMatrix table(tallies_.size(), kTableColumns);
  Index row = 0;
  for (const auto& [packed, tally] : sorted_tallies()) {
    const VoteKey key = VoteKey::unpack(packed);
    table.row(row++) << double(key.first), double(key.second), double(key.advantage),
        double(key.cluster - 1), tally.wins, tally.ties, tally.losses;
  }
  return table;
}

void VoteBook::restore(const Labels& items, const Labels& clusters, const RowsView& table) {
  if (table.cols() != kTableColumns) Archive::damaged("tallies");
  const Matrix columns = table;
  const auto column = [&](Index j) { return VectorView(columns.col(j).data(), columns.rows()); };
  Index counts = 4;
  for (const double result : {1.0, 0.5, 0.0}) {
    add({table.rows(), items, clusters, column(0), column(1), VectorView(&result, 1),
         column(counts++), column(2), column(3)});
  }
  if (items_.size() != items.size() || clusters_.size() != clusters.size())
    Archive::damaged("labels");
}

}  // namespace anyglm
