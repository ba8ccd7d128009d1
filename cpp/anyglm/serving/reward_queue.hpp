// Decisions that wait for their rewards. Every one waits for the same time, the window, and they
// reach the policy in the order in which they were made. So neither the moment at which a row is
// learned, nor whether it is learned at all, depends on its reward.
#pragma once

#include <deque>
#include <functional>

#include "anyglm/serving/pending_choice.hpp"
#include "anyglm/serving/steady_time.hpp"
#include "anyglm/serving/ticket.hpp"

namespace anyglm {

// One thread may use it at a time. That thread checks the arms, and holds the learner's lock to
// release a row and the policy's to decide or to archive.
class RewardQueue {
 public:
  struct Settings {
    FamilyPtr family;  // checks each row when it is made, while the caller can hear of a fault
    Index dim;         // 0 if the first decision sets it
    double window, default_reward;
    bool count_pending;
    // Tickets can then not be guessed. Otherwise they are reproducible while the clock is sound.
    bool secret_tickets;
    std::function<std::uint64_t()> entropy;
  };

  struct Decision {
    Index arm;
    Ticket ticket;
    double probability;  // NaN if it is not known
  };

  struct Counts {
    Index issued = 0, released = 0, late_reports = 0, lost = 0;
  };

  // The learner gets the rows. It is the policy, or something that passes them on to it.
  RewardQueue(std::shared_ptr<Policy> policy, BeliefsPtr learner, Settings settings);

  ObjectLock& lock() { return policy_->lock(); }
  Policy& policy() { return *policy_; }
  Beliefs& learner() { return *learner_; }
  Index pending() const { return Index(rows_.size()); }
  const Counts& counts() const { return counts_; }

  // Starts a call: the methods below act at this time. Returns the length of a step backwards that
  // is too long to wait out, and otherwise 0.
  double read_clock(double reading);

  // Gives the policy the oldest row if its window has closed, and says whether it had. If the
  // policy throws, the row stays.
  bool release_oldest();
  Ticket drop_oldest();
  Index discard();

  // Chooses as `select`, or with a `count` as `select_top`, and opens a window for each choice.
  void decide(const RowsView& arms, double exposure, std::optional<Index> count,
              const Available* available, std::vector<Decision>& out);
  Ticket issue(const VectorView& x, double exposure, Index action);
  // Forgets the decisions since the clock was read, which the caller never got to show.
  void take_back();

  // Sets the decision's reward. False if its window is no longer open.
  bool report(const Ticket& ticket, double reward);

  // Takes the clock's readings at a save and at the load. Reports that came between the two are
  // gone, so no row whose window was open at the save is learned, unless the gap was very short.
  void resume(double saved_at, double loaded_at);

  const char* take_warning();
  // The policy is archived by its owner.
  void archive(Archive& archive);

 private:
  struct Row {
    Ticket ticket;
    double time, exposure, reward;
    std::int64_t action;
    bool is_doubted;
    Vector x;
  };

  static Batch as_batch(const Row& row) {
    return {RowsView(row.x.data(), 1, row.x.size()), &row.reward, &row.exposure};
  }
  bool is_due(const Row& row, double time) const { return time - row.time >= settings_.window; }
  void check(const Batch& batch) const;
  std::vector<Index> choose(const RowsView& arms, std::optional<Index> count,
                            const Available* available);
  void pop_oldest();
  void forget_counted_rows();
  void archive_rows(Archive& archive);

  std::shared_ptr<Policy> policy_;
  BeliefsPtr learner_;
  Settings settings_;
  SteadyTime clock_;
  bool is_clock_behind_ = false;
  std::deque<Row> rows_;
  Counts counts_;
  Index first_of_call_ = 0;  // the serial number at which `take_back` starts

  std::optional<PendingChoice> pending_choice_;
  std::size_t counted_ = 0;  // the oldest rows, which it has been shown
};

}  // namespace anyglm
