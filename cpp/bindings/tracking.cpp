// A policy for a parameter that may move.
#include "anyglm/tracking/tracking.hpp"

#include "bindings/bindings.hpp"

namespace anyglm::bindings {
namespace {

// The deleter of a policy that belongs to a Python object. It keeps that object alive instead.
struct Owner {
  py::object object;

  void operator()(Policy*) {
    const WithGil held;
    object = py::object();
  }
};

std::shared_ptr<Policy> owned_by(py::object policy) {
  Policy* native = policy.attr("_native").cast<Policy*>();
  return {native, Owner{std::move(policy)}};
}

// Calls `visit` with the current Python policy, while no other thread can replace it.
py::object visit_current(Tracking& tracking, const py::object& visit) {
  const std::shared_ptr<Policy>& current = tracking.current();
  const WithGil held;
  return call_python(visit, std::get_deleter<Owner>(current)->object);
}

}  // namespace

void bind_tracking(py::module_& module) {
  py::class_<Tracking, Policy, std::shared_ptr<Tracking>>(module, "Tracking")
      .def(py::init([](py::object policy, py::object renew) {
        return std::make_shared<Tracking>(owned_by(policy), [renew](Index actions) {
          const WithGil held;
          return owned_by(call_python(renew, actions));
        });
      }))
      .def("with_current",
           [](Tracking& self, const py::object& visit) {
             return locked(self, [&] { return visit_current(self, visit); });
           })
      .def("with_state",
           [](Tracking& self, const py::object& visit) {
             Archive archive;
             const py::object result = locked(self, [&] {
               self.archive(archive);
               return visit_current(self, visit);
             });
             return py::make_tuple(result, to_dict(archive));
           })
      .def("changes", [](Tracking& self) { return locked(self, [&] { return self.changes(); }); })
      .def("evidence",
           [](Tracking& self) { return locked(self, [&] { return self.evidence(); }); });
}

}  // namespace anyglm::bindings
