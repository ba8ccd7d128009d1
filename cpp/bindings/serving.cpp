// What a live service adds to a policy: random choices of known probability, and delayed rewards.
#include "anyglm/common/interrupt.hpp"
#include "anyglm/serving/exploring.hpp"
#include "anyglm/serving/reward_queue.hpp"
#include "bindings/adapted_policy.hpp"
#include "bindings/arms.hpp"
#include "bindings/signals.hpp"

namespace anyglm::bindings {
namespace {

// Random words from the operating system, fetched many at a time.
class Entropy {
 public:
  std::uint64_t operator()() {
    if (words_.empty()) {
      constexpr std::size_t kWords = 512;
      const WithGil held;
      const auto bytes =
          call_python(py::module_::import("os").attr("urandom"), 8 * kWords).cast<std::string>();
      words_.resize(kWords);
      std::memcpy(words_.data(), bytes.data(), std::min(bytes.size(), 8 * kWords));
    }
    const std::uint64_t word = words_.back();
    words_.pop_back();
    return word;
  }

 private:
  std::vector<std::uint64_t> words_;
};

RewardQueue* make_queue(std::shared_ptr<Policy> policy, BeliefsPtr learner,
                        std::shared_ptr<Family> family, Index dim, double window,
                        double default_reward, bool count_pending, bool secret_tickets) {
  return locked(*policy, [&] {
    return new RewardQueue(
        policy, learner,
        {family, dim, window, default_reward, count_pending, secret_tickets, Entropy()});
  });
}

void read_clock(RewardQueue& queue, double reading) {
  if (const double step = queue.read_clock(reading)) {
    std::ostringstream message;
    message << "the clock went back by " << step << ", more than the window. Learning goes on, "
            << "but decisions from around that step had a window of another length";
    warn(message.str().c_str());
  }
}

// Releases up to `most` rows, and says whether any that are due may be left.
bool release(RewardQueue& queue, Index most) {
  return locked(queue.learner(), [&] {
    for (; most > 0 && queue.release_oldest(); --most) poll_interrupt(1000);
    return most == 0;
  });
}

py::list decide(RewardQueue& queue, const Array& array, double exposure, std::optional<Index> count,
                const std::optional<Available>& available) {
  std::vector<RewardQueue::Decision> decisions;
  const char* warning = nullptr;
  with_arms(queue.policy(), array, [&](const RowsView& arms) {
    if (available) check_available(*available, arms.rows());
    check_picks(count.value_or(1), available ? Index(available->size()) : arms.rows());
    queue.decide(arms, exposure, count, available ? &*available : nullptr, decisions);
    warning = queue.take_warning();
  });
  warn(warning);
  py::list triples;
  for (const auto& [arm, ticket, probability] : decisions) {
    triples.append(py::make_tuple(arm, ticket.text(),
                                  std::isnan(probability) ? py::none() : py::cast(probability)));
  }
  return triples;
}

// None if the text is not a ticket.
std::optional<bool> report(RewardQueue& queue, double reading, const std::string& text,
                           double reward) {
  const std::optional<Ticket> ticket = Ticket::parse(text);
  if (!ticket) return std::nullopt;
  read_clock(queue, reading);
  return queue.report(*ticket, reward);
}

}  // namespace

void bind_tracking(py::module_& module);

void bind_serving(py::module_& module) {
  bind_tracking(module);
  module.def("set_python_handler", set_python_handler);
  py::class_<AdaptedPolicy, Policy, std::shared_ptr<AdaptedPolicy>>(module, "AdaptedPolicy")
      .def(py::init<py::object, Index, bool, std::shared_ptr<Policy>>(), py::arg(), py::arg(),
           py::arg(), "chooser"_a = nullptr);

  py::class_<Exploring, Policy, std::shared_ptr<Exploring>>(module, "Exploring")
      .def(py::init<std::shared_ptr<Policy>, double>())
      .def("probability", &Exploring::probability);

  py::class_<RewardQueue> queue(module, "RewardQueue");
  def_state(queue);
  queue.def(py::init(&make_queue))
      .def("read_clock", read_clock)
      .def("release", release)
      .def("decide", decide)
      .def("issue",
           [](RewardQueue& self, const Array& x, double exposure, Index action) {
             return self.issue(as_vector("x", x), exposure, action).text();
           })
      .def("take_back", &RewardQueue::take_back)
      .def("report", report)
      .def("drop_oldest", [](RewardQueue& self) { return self.drop_oldest().text(); })
      .def("discard",
           [](RewardQueue& self) { return locked(self.learner(), [&] { return self.discard(); }); })
      .def("resume", &RewardQueue::resume)
      .def("counts", [](const RewardQueue& self) {
        const RewardQueue::Counts& counts = self.counts();
        return py::dict("pending"_a = self.pending(), "released"_a = counts.released,
                        "late_reports"_a = counts.late_reports, "lost"_a = counts.lost);
      });
}

}  // namespace anyglm::bindings
