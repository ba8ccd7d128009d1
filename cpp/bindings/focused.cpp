// Focused intervals.
#include "anyglm/focused/focused_intervals.hpp"
#include "bindings/features.hpp"

namespace anyglm::bindings {
namespace {

// Each row's response, exposure, fitted predictor and product with a direction, as the rows of one
// array; and whether the fit is on the boundary.
py::tuple fitted_rows(FocusedIntervals& focus, const Array& direction) {
  const VectorView along = as_vector("direction", direction);
  RowMatrix table;
  const bool on_boundary = locked(focus, [&] {
    check_vector("direction", along, focus.rows().dim());
    const Vector& mle = focus.mle();
    const Batch rows = focus.rows().between(0, focus.rows_seen());
    table.resize(4, rows.size());
    for (Index i = 0; i < rows.size(); ++i)
      table.col(i) << rows.r(i), rows.w(i), rows.x(i).dot(mle), rows.x(i).dot(along);
    return focus.mle_on_boundary();
  });
  return py::make_tuple(to_array({table.rows(), table.cols()}, table.data()), on_boundary);
}

}  // namespace

void bind_focused(py::module_& module) {
  using Focus = FocusedIntervals;
  py::class_<Focus> cls(module, "FocusedIntervals");
  def_state(cls);
  cls.def(py::init([](std::shared_ptr<Family> family, std::shared_ptr<Space> space, double delta,
                      std::optional<double> prior_scale, const Array& contrasts) {
       return std::make_unique<Focus>(SetSettings{family, space, delta}, prior_scale,
                                      as_rows("contrast", contrasts));
     }))
      .def("update",
           [](Focus& self, const Features& x, const Array& r, const std::optional<Array>& w) {
             const Batch batch = x.batch(r, w);
             locked(self, [&] { self.update(batch); });
           })
      .def("prior_scale", &Focus::prior_scale)
      .def("rows_seen", [](Focus& self) { return locked(self, [&] { return self.rows_seen(); }); })
      .def("is_empty", [](Focus& self) { return locked(self, [&] { return self.is_empty(); }); })
      .def("fitted_rows", fitted_rows)
      .def("estimate",
           [](Focus& self, Index which) {
             return locked(self, [&] { return self.estimate(which); });
           })
      .def("ends",
           [](Focus& self, Index which) {
             const Focus::Ends ends = locked(self, [&] { return self.ends(which); });
             return py::make_tuple(ends.estimate, ends.lower, ends.upper, ends.lower_on_boundary,
                                   ends.upper_on_boundary, ends.inexact);
           })
      .def("p_value",
           [](Focus& self, Index which, double value, const std::string& name) {
             const Alternative alternative = checked_test(value, name);
             return locked(self, [&] { return self.p_value(which, value, alternative); });
           })
      .def("bet", [](Focus& self, Index which) {
        const auto [weights, total] =
            locked(self, [&] { return std::pair(self.weights(which), self.total(which)); });
        return py::make_tuple(to_array({Index(weights.size())}, weights.data()), total.lower,
                              total.upper);
      });
}

}  // namespace anyglm::bindings
