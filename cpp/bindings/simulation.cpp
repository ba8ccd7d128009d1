// The round loop, and the adapters that let Python objects take part in it.
#include "anyglm/sim/simulate.hpp"
#include "bindings/bindings.hpp"

namespace anyglm::bindings {
namespace {

// Wraps anyglm._support.adapter.PolicyAdapter, which checks what the user's policy returns.
class PythonPolicy final : public Policy {
 public:
  PythonPolicy(py::object adapter, Index dim) : adapter_(std::move(adapter)), dim_(dim) {}

  Index dim() const override { return dim_; }

  Index select(const RowsView& arms) override {
    const WithGil held;
    const auto choice =
        call_python(adapter_.attr("select"), to_array({arms.rows(), dim_}, arms.data()))
            .cast<Index>();
    if (choice < 0 || choice >= arms.rows())
      fail("the policy chose arm ", choice, " of ", arms.rows());
    return choice;
  }

  // The adapter knows the arms.
  Vector select_from(const Space&) override {
    const WithGil held;
    const auto array = call_python(adapter_.attr("select_from")).cast<Array>();
    const VectorView arm = as_vector("the policy's arm", array);
    check_vector("the policy's arm", arm, dim_);
    return arm;
  }

  void update(const Batch& batch) override {
    const WithGil held;
    call_python(adapter_.attr("update"), to_array({dim_}, batch.x(0).data()), batch.r(0));
  }

  std::optional<bool> covers(const VectorView& theta) override {
    const WithGil held;
    return call_python(adapter_.attr("covers"), to_array({dim_}, theta.data()))
        .cast<std::optional<bool>>();
  }

  void scores(const RowsView&, double*) override {
    fail<std::logic_error>("the round loop never asks for scores");
  }
  void archive(Archive&) override {}

 private:
  py::object adapter_;
  Index dim_;
};

// Arms from a Python function of the round.
class PythonArms final : public FiniteArmSource {
 public:
  PythonArms(py::function function, Index dim) : function_(std::move(function)), dim_(dim) {}

  RowsView offer(Index round, Random&) override {
    const WithGil held;
    const auto array = call_python(function_, round).cast<Array>();
    arms_ = as_rows("arms", array);
    check_arms(view(arms_), dim_);
    return view(arms_);
  }

 private:
  py::function function_;
  Index dim_;
  RowMatrix arms_;
};

py::tuple run(Policy& policy, const Family& family, const Array& theta, ArmSource& arms,
              Index horizon, const Random::Seed& arm_seed, const Random::Seed& noise_seed,
              const std::optional<py::function>& report) {
  const auto progress = [&](Index rounds) {
    if (!report) return;
    const WithGil held;
    call_python(*report, rounds);
  };
  const Bandit bandit = {family, as_vector("theta", theta), arms};
  check_vector("the bandit's theta", bandit.theta, policy.dim());
  Array regret(horizon), features({horizon, policy.dim()}), rewards(horizon);
  py::array_t<std::int64_t> choices(horizon);
  const Trace trace = {regret.mutable_data(), choices.mutable_data(), features.mutable_data(),
                       rewards.mutable_data()};
  std::optional<Index> first_miss;
  bool has_set = false;
  warn(locked(policy, [&] {
    first_miss =
        simulate(policy, bandit, horizon, {Random(arm_seed), Random(noise_seed)}, trace, progress);
    has_set = first_miss || policy.covers(bandit.theta).has_value();
    return policy.take_warning();
  }));
  return py::make_tuple(regret, choices, features, rewards, first_miss, has_set);
}

// The arms that a finite source offers in the first `rounds` rounds, stacked.
Array replay_arms(FiniteArmSource& source, Index rounds, const Random::Seed& seed) {
  Random random(seed);
  std::vector<double> values;
  Index dim = 1;
  for (Index round = 0; round < rounds; ++round) {
    const RowsView arms = source.offer(round, random);
    values.insert(values.end(), arms.data(), arms.data() + arms.size());
    dim = arms.cols();
  }
  return to_array({Index(values.size()) / dim, dim}, values.data());
}

// Shows the same arms to `visit(arms, starts)` in blocks of whole rounds, of about a megabyte.
// `starts` has the first row of each round.
void scan_arms(FiniteArmSource& source, Index rounds, const Random::Seed& seed,
               const py::function& visit) {
  constexpr std::size_t kBlockValues = 1 << 17;
  Random random(seed);
  std::vector<double> values;
  std::vector<Index> starts;
  for (Index round = 0; round < rounds; ++round) {
    const RowsView arms = source.offer(round, random);
    const Index dim = arms.cols();
    starts.push_back(Index(values.size()) / dim);
    values.insert(values.end(), arms.data(), arms.data() + arms.size());
    if (values.size() < kBlockValues && round + 1 < rounds) continue;
    visit(to_array({Index(values.size()) / dim, dim}, values.data()),
          py::array_t<Index>(starts.size(), starts.data()));
    values.clear(), starts.clear();
  }
}

}  // namespace

void bind_simulation(py::module_& module) {
  py::class_<PythonPolicy, Policy, std::shared_ptr<PythonPolicy>>(module, "PythonPolicy")
      .def(py::init<py::object, Index>());
  py::class_<ArmSource>(module, "ArmSource");
  py::class_<InfiniteArms, ArmSource>(module, "InfiniteArms")
      .def(py::init<std::shared_ptr<Space>>());
  py::class_<FiniteArmSource, ArmSource>(module, "FiniteArmSource")
      .def("replay", replay_arms)
      .def("scan", scan_arms);
  py::class_<RandomArms, FiniteArmSource>(module, "RandomArms").def(py::init<Index, Index>());
  py::class_<PythonArms, FiniteArmSource>(module, "PythonArms")
      .def(py::init<py::function, Index>());
  py::class_<ScheduledArms, FiniteArmSource>(module, "ScheduledArms")
      .def(py::init([](const Array& table, Index count) {
             return new ScheduledArms(as_rows("arms", table), count);
           }),
           py::arg().noconvert(), py::arg(), py::keep_alive<1, 2>());
  module.def("normals", [](Index count, const Random::Seed& seed) {
    Array values(count);
    Random(seed).fill_normal(values.mutable_data(), count);
    return values;
  });
  module.def("simulate", run);
}

}  // namespace anyglm::bindings
