#include "anyglm/sim/simulate.hpp"

#include <chrono>

#include "anyglm/common/errors.hpp"
#include "anyglm/common/interrupt.hpp"

namespace anyglm {
namespace {

// Reads the clock about once a millisecond, however long a round takes.
class Ticker {
 public:
  explicit Ticker(const std::function<void(Index)>& progress) : progress_(progress) {}

  void after(Index rounds) {
    if (rounds < next_) return;
    const auto now = Clock::now();
    stride_ = now - last_read_ < std::chrono::milliseconds(1) ? 2 * stride_ : 1 + stride_ / 4;
    next_ = rounds + stride_;
    last_read_ = now;
    if (now - last_report_ < std::chrono::milliseconds(50)) return;
    last_report_ = now;
    poll_interrupt(Index(1) << 40);
    if (progress_) progress_(rounds);
  }

 private:
  using Clock = std::chrono::steady_clock;
  const std::function<void(Index)>& progress_;
  Clock::time_point last_read_ = Clock::now(), last_report_ = last_read_;
  Index next_ = 0, stride_ = 1;
};

}  // namespace

Coverage simulate(Policy& policy, Environment& environment, Index horizon, Streams streams,
                  const Trace& trace, const std::function<void(Index)>& progress) {
  const Index dim = environment.dim();
  if (policy.dim() && dim != policy.dim())
    fail("the policy has dimension ", policy.dim(), ", but the arms have dimension ", dim);
  Coverage coverage;
  const auto watch = [&](Index rounds) {
    if (coverage.first_miss) return;
    const std::optional<VectorView> theta = environment.theta();
    const std::optional<bool> covered = theta ? policy.covers(*theta) : std::nullopt;
    coverage.watched |= covered.has_value();
    if (!covered.value_or(true)) coverage.first_miss = rounds;
  };
  Ticker ticker(progress);
  double regret = 0;
  for (Index round = 0; round < horizon; ++round) {
    watch(round);
    const Environment::Step step = environment.play(policy, round, streams);
    coverage.watched |= step.covered.has_value();
    if (!coverage.first_miss && !step.covered.value_or(true)) coverage.first_miss = round;
    if (trace.features) std::copy_n(step.x.data(), dim, trace.features + round * dim);
    trace.regret[round] = regret += step.regret;
    trace.choices[round] = step.choice;
    trace.rewards[round] = step.reward;
    policy.update_actions({RowsView(step.x.data(), 1, dim), &step.reward}, trace.choices + round);
    ticker.after(round + 1);
  }
  watch(horizon);
  return coverage;
}

}  // namespace anyglm
