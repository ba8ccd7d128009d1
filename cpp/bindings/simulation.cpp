// The round loop, and the adapters that let Python objects take part in it.
#include "anyglm/common/interrupt.hpp"
#include "anyglm/sim/bandit.hpp"
#include "anyglm/sim/labelled_data.hpp"
#include "anyglm/sim/seed_tree.hpp"
#include "anyglm/sim/simulate.hpp"
#include "bindings/bindings.hpp"

namespace anyglm::bindings {
namespace {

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

// Wraps anyglm.simulation.open_environment.Episode, which checks the shapes that the user gives.
class PythonEnvironment final : public Environment {
 public:
  // Without a family, the episode pays the rewards.
  PythonEnvironment(py::object episode, Index dim, const Family* family)
      : episode_(std::move(episode)), dim_(dim), family_(family) {
    if (family) possible_means_ = {family->mean(-kFarOut), family->mean(kFarOut)};
  }

  Index dim() const override { return dim_; }

  std::optional<VectorView> theta() override {
    const WithGil held;
    const auto theta = call_python(episode_.attr("theta")).cast<std::optional<Array>>();
    if (!theta) return std::nullopt;
    theta_ = VectorView(theta->data(), theta->size());
    check_vector("the environment's theta", view(theta_), theta_.size());
    return view(theta_);
  }

  Step play(Policy& policy, Index round, Streams& streams) override {
    offer(round);
    const Index choice = policy.select(view(arms_));
    if (covered_.value_or(true)) covered_ = policy.covers_means(view(arms_), view(means_));
    const double mean = means_[choice];
    // A built-in family draws by the mean. Those with a log link name z if they cannot.
    const double reward =
        family_ ? family_->sample(std::log(mean), mean, streams.noise.bits()) : pay(round, choice);
    return {choice, row_of(view(arms_), choice), means_.maxCoeff() - mean, reward, covered_};
  }

 private:
  static constexpr double kFarOut = 1e300;

  void offer(Index round) {
    const WithGil held;
    const auto [arms, means] =
        call_python(episode_.attr("offer"), round).cast<std::pair<Array, Array>>();
    arms_ = as_rows("arms", arms);
    means_ = as_vector("means", means);
    try {
      check_arms(view(arms_), dim_);
      check_means();
    } catch (const std::invalid_argument& error) {
      fail("in round ", round, " of the environment, ", error.what());
    }
  }

  void check_means() const {
    if (means_.size() != arms_.rows())
      fail("there are ", arms_.rows(), " arms but ", means_.size(), " means");
    for (Index i = 0; i < means_.size(); ++i) {
      if (!(std::abs(means_[i]) <= kMaxMagnitude))
        fail("arm ", i, " has the mean ", means_[i], ": it must be finite, and at most 1e30");
      if (means_[i] < possible_means_.lower || means_[i] > possible_means_.upper)
        fail("arm ", i, " has the mean ", means_[i], ", which no ", family_->name(), " reward has");
    }
  }

  double pay(Index round, Index choice) {
    const WithGil held;
    return call_python(episode_.attr("reward"), round, choice).cast<double>();
  }

  py::object episode_;
  Index dim_;
  const Family* family_;
  Bracket possible_means_;
  RowMatrix arms_;
  Vector means_, theta_;
  std::optional<bool> covered_;  // in every round so far
};

// The order of anyglm._base.streams.Stream.
enum Stream { kThetaStream, kArmStream, kNoiseStream };

// Without `keep_features`, their array has no rows.
py::tuple run(Policy& policy, Environment& environment, Index horizon, const SeedTree& seeds,
              std::uint32_t repeat, bool keep_features, const std::optional<py::function>& report) {
  const auto progress = [&](Index rounds) {
    if (!report) return;
    const WithGil held;
    call_python(*report, rounds);
  };
  Array regret(horizon), features({keep_features ? horizon : 0, environment.dim()}),
      rewards(horizon);
  py::array_t<std::int64_t> choices(horizon);
  const Trace trace = {regret.mutable_data(), choices.mutable_data(),
                       keep_features ? features.mutable_data() : nullptr, rewards.mutable_data()};
  const Streams streams = {Random(seeds.seed(repeat, kArmStream)),
                           Random(seeds.seed(repeat, kNoiseStream))};
  Coverage coverage;
  warn(locked(policy, [&] {
    coverage = simulate(policy, environment, horizon, streams, trace, progress);
    return policy.take_warning();
  }));
  return py::make_tuple(regret, choices, features, rewards, coverage.first_miss, coverage.watched);
}

// Row i has the first normals of the theta stream of repeat `first` + i.
Array theta_normals(const SeedTree& seeds, std::uint32_t first, Index repeats, Index dim) {
  Array values({repeats, dim});
  for (Index i = 0; i < repeats; ++i) {
    poll_interrupt(dim + 100);
    Random(seeds.seed(std::uint32_t(first + i), kThetaStream))
        .fill_normal(values.mutable_data(i), dim);
  }
  return values;
}

LabelledData* make_labelled_data(const Array& table,
                                 const py::array_t<std::int64_t, py::array::c_style>& labels,
                                 Index actions, bool in_blocks) {
  const RowsView rows = as_rows("X", table);
  if (rows.rows() < 1 || labels.size() != rows.rows() || actions < 1)
    fail("labelled data needs a row, a label for each row, and an action");
  return new LabelledData(rows, labels.data(), actions,
                          in_blocks ? LabelledData::kBlocks : LabelledData::kRowForEachAction);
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
  py::class_<ArmSource>(module, "ArmSource");
  py::class_<InfiniteArms, ArmSource>(module, "InfiniteArms")
      .def(py::init<std::shared_ptr<Space>>());
  py::class_<FiniteArmSource, ArmSource>(module, "FiniteArmSource")
      .def("replay", replay_arms)
      .def("scan", scan_arms);
  py::class_<RandomArms, FiniteArmSource>(module, "RandomArms")
      .def(py::init<Index, Index, bool, bool>());
  py::class_<PythonArms, FiniteArmSource>(module, "PythonArms")
      .def(py::init<py::function, Index>());
  py::class_<ScheduledArms, FiniteArmSource>(module, "ScheduledArms")
      .def(py::init([](const Array& table, Index count) {
             return new ScheduledArms(as_rows("arms", table), count);
           }),
           py::arg().noconvert(), py::arg(), py::keep_alive<1, 2>());
  py::class_<Environment>(module, "Environment");
  py::class_<Bandit, Environment>(module, "Bandit")
      .def(py::init([](const Family& family, const Array& path, Index every, ArmSource& arms) {
             return new Bandit(family, as_rows("theta", path), every, arms);
           }),
           py::arg(), py::arg().noconvert(), py::arg(), py::arg(), py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>(), py::keep_alive<1, 5>());
  py::class_<LabelledData, Environment>(module, "LabelledData")
      .def(py::init(&make_labelled_data), py::arg().noconvert(), py::arg().noconvert(), py::arg(),
           py::arg(), py::keep_alive<1, 2>(), py::keep_alive<1, 3>());
  py::class_<PythonEnvironment, Environment>(module, "PythonEnvironment")
      .def(py::init<py::object, Index, const Family*>(), py::keep_alive<1, 4>());
  py::class_<SeedTree>(module, "SeedTree")
      .def(py::init<std::vector<std::uint32_t>, Index>())
      .def("seed", &SeedTree::seed)
      .def("theta_normals", theta_normals);
  module.def("normals", [](Index count, const Random::Seed& seed) {
    Array values(count);
    Random(seed).fill_normal(values.mutable_data(), count);
    return values;
  });
  module.def("simulate", run);
}

}  // namespace anyglm::bindings
