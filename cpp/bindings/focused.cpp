// Focused intervals.
#include "anyglm/focused/focused_intervals.hpp"
#include "bindings/features.hpp"

namespace anyglm::bindings {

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
      .def("is_frequency_table",
           [](Focus& self) { return locked(self, [&] { return self.is_frequency_table(); }); })
      .def("looks_sorted",
           [](Focus& self) { return locked(self, [&] { return self.looks_sorted(); }); })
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
