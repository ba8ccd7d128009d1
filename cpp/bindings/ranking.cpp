// Ranks from votes, and the choice of pairs.
#include "anyglm/ranking/leaderboard.hpp"
#include "bindings/bindings.hpp"

namespace anyglm::bindings {
namespace {

using RankMethod = Leaderboard::Method;

Array rows_to_array(const RowMatrix& rows) {
  return to_array({rows.rows(), rows.cols()}, rows.data());
}

void add_votes(Leaderboard& board, Index size, const Labels& items, const Labels& clusters,
               const Array& first, const Array& second, const Array& result, const Array& count,
               const Array& advantage, const Array& cluster) {
  const VoteRows rows{size,
                      items,
                      clusters,
                      as_vector("first", first),
                      as_vector("second", second),
                      as_vector("result", result),
                      as_vector("count", count),
                      as_vector("advantage", advantage),
                      as_vector("cluster", cluster)};
  locked(board, [&] { board.update(rows); });
}

// The names, the scores, the records, the number of clusters, whether any vote had an advantage,
// and for each method the ranks and the advantage's ends, all from one moment.
py::tuple standings(Leaderboard& board, const std::vector<RankMethod>& methods) {
  Labels items;
  Vector scores;
  RowMatrix records;
  Index clusters = 0;
  bool has_advantage = false;
  std::vector<std::pair<RowMatrix, Bracket>> results;
  locked(board, [&] {
    items = board.book().items(), scores = board.scores(), records = board.records();
    clusters = board.book().cluster_count(), has_advantage = board.has_advantage();
    for (const RankMethod method : methods)
      results.emplace_back(board.ranks(method), board.bounds(method).advantage);
  });
  py::list by_method;
  for (const auto& [ranks, advantage] : results)
    by_method.append(py::make_tuple(rows_to_array(ranks), advantage.lower, advantage.upper));
  return py::make_tuple(items, to_array(scores), rows_to_array(records), clusters, has_advantage,
                        by_method);
}

// Nothing if an item is unknown.
std::optional<std::array<double, 4>> score_difference(Leaderboard& board, const std::string& a,
                                                      const std::string& b, RankMethod method) {
  return locked(board, [&]() -> std::optional<std::array<double, 4>> {
    const Index i = board.book().position(a), k = board.book().position(b);
    if (i < 0 || k < 0) return std::nullopt;
    const auto [estimate, interval, p_value] = board.difference(i, k, method);
    return std::array{estimate, interval.lower, interval.upper, p_value};
  });
}

// For the tests: the names, and the bounds on all the differences.
py::tuple upper_bounds(Leaderboard& board, RankMethod method) {
  const auto [items, upper] = locked(board, [&] {
    return std::pair(board.book().items(), RowMatrix(board.bounds(method).upper));
  });
  return py::make_tuple(items, rows_to_array(upper));
}

py::tuple stored_votes(Leaderboard& board) {
  const auto [items, clusters, table] = locked(board, [&] {
    return std::tuple(board.book().items(), board.book().clusters(), board.book().table());
  });
  return py::make_tuple(items, clusters, rows_to_array(table));
}

void bind_leaderboard(py::module_& module) {
  py::enum_<RankMethod>(module, "RankMethod")
      .value("exact", RankMethod::kExact)
      .value("asymptotic", RankMethod::kAsymptotic);
  py::class_<Leaderboard>(module, "Leaderboard")
      .def(py::init<double>())
      .def("update", add_votes)
      .def("standings", standings)
      .def("difference", score_difference)
      .def("upper_bounds", upper_bounds)
      .def("stored", stored_votes)
      .def("restore",
           [](Leaderboard& self, const Labels& items, const Labels& clusters, const Array& table) {
             const RowsView rows = as_rows("tallies", table);
             locked(self, [&] { self.restore(items, clusters, rows); });
           })
      .def("items",
           [](Leaderboard& self) { return locked(self, [&] { return self.book().items(); }); })
      .def("count",
           [](Leaderboard& self) { return locked(self, [&] { return self.book().count(); }); })
      .def("next_pairs", [](Leaderboard& self, Index count) {
        return locked(self, [&] { return std::pair(self.book().items(), self.next_pairs(count)); });
      });
}

std::vector<ItemPair> pairs_for_fit(const Family& family, const Array& features, const Array& mle,
                                    const Array& hessian, double ridge, Index count,
                                    const std::vector<ItemPair>& candidates, Index leader,
                                    const Array& weights) {
  family.require_dispersion("choosing pairs");
  const RowsView items = as_rows("features", features), curvature = as_rows("hessian", hessian);
  const VectorView theta = as_vector("mle", mle), stakes = as_vector("weights", weights);
  const Index dim = theta.size();
  if (items.cols() != dim || curvature.rows() != dim || curvature.cols() != dim)
    fail("the items, the estimate and the Hessian differ in dimension");
  const WithoutGil released;
  std::optional<LeaderWeights> margins;
  // Once there is a winner, its weights are 0 and no margin is left to learn.
  if (stakes.any()) margins = {leader, stakes};
  return choose_pairs(fitted_items(items, theta, curvature, ridge), family, count, candidates,
                      margins);
}

}  // namespace

void bind_ranking(py::module_& module) {
  bind_leaderboard(module);
  module.def("choose_pairs", pairs_for_fit);
}

}  // namespace anyglm::bindings
