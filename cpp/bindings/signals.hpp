// Python's `signal.signal` sets two handlers: the Python function, and the process's own, which is
// written in C. So it silently removes one that Polars or faulthandler has installed.
#pragma once

#include "anyglm/common/platform.hpp"
#include "bindings/gil.hpp"

namespace anyglm::bindings {

// Puts back the process's handler of a signal, with its flags, at the end of a scope.
class KeptHandler {
 public:
  explicit KeptHandler(int number)
      : number_(number), handler_(platform::handler_of(number, PyOS_setsig)) {}
  ~KeptHandler() { platform::restore_handler(number_, handler_, PyOS_setsig); }
  KeptHandler(const KeptHandler&) = delete;

 private:
  int number_;
  platform::SignalHandler handler_;
};

// Changes the Python function alone. `set_handler` is `signal.signal`.
inline void set_python_handler(const py::object& set_handler, int number,
                               const py::object& handler) {
  const KeptHandler kept(number);
  call_python(set_handler, number, handler);
}

}  // namespace anyglm::bindings
