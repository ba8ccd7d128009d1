// Python's `signal.signal` sets two handlers: the Python function, and the process's own, which is
// written in C. So it silently removes one that Polars or faulthandler has installed.
#pragma once

#include <csignal>

#include "bindings/gil.hpp"

namespace anyglm::bindings {

// Puts back the process's handler of a signal, with its flags, at the end of a scope.
class KeptHandler {
 public:
#ifdef _WIN32
  explicit KeptHandler(int number) : number_(number), handler_(PyOS_getsig(number)) {}
  ~KeptHandler() { PyOS_setsig(number_, handler_); }
  using Handler = PyOS_sighandler_t;
#else
  explicit KeptHandler(int number) : number_(number) { sigaction(number, nullptr, &handler_); }
  ~KeptHandler() { sigaction(number_, &handler_, nullptr); }
  using Handler = struct sigaction;
#endif
  KeptHandler(const KeptHandler&) = delete;

 private:
  int number_;
  Handler handler_;
};

// Changes the Python function alone. `set_handler` is `signal.signal`.
inline void set_python_handler(const py::object& set_handler, int number,
                               const py::object& handler) {
  const KeptHandler kept(number);
  call_python(set_handler, number, handler);
}

}  // namespace anyglm::bindings
