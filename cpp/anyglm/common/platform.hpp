// All that differs between operating systems.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>

#ifndef _WIN32
#include <pthread.h>
#include <sys/mman.h>
#endif

namespace anyglm::platform {

// `signal`, from the C runtime that the program's handlers are in. Windows has several runtimes.
using PlainHandler = void (*)(int);
using SignalFunction = PlainHandler (*)(int, PlainHandler);

#ifdef _WIN32

// Windows runs the x87 unit at a double's precision, whatever the width of the type.
inline constexpr bool kHonoursLongDouble = false;

inline int after_fork(void (*)()) { return 0; }

using SignalHandler = PlainHandler;
inline SignalHandler handler_of(int number, SignalFunction signal) {
  return signal(number, SIG_GET);
}
// The handler reads as the default while another thread delivers Ctrl-C. If that were put back, the
// next Ctrl-C would end the process.
inline void restore_handler(int number, SignalHandler handler, SignalFunction signal) {
  if (handler != SIG_DFL) signal(number, handler);
}

#else

inline constexpr bool kHonoursLongDouble = true;

// Has each forked child call this.
inline int after_fork(void (*in_child)()) { return pthread_atfork(nullptr, nullptr, in_child); }

// The process's handler of a signal, with its flags.
using SignalHandler = struct sigaction;
inline SignalHandler handler_of(int number, SignalFunction) {
  SignalHandler handler;
  sigaction(number, nullptr, &handler);
  return handler;
}
inline void restore_handler(int number, const SignalHandler& handler, SignalFunction) {
  sigaction(number, &handler, nullptr);
}

#endif

// Touching small pages for the first time costs more than filling them.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::uintptr_t kHugePage = 1 << 21;
  if (bytes < 8 * kHugePage) return;
  const auto start = (reinterpret_cast<std::uintptr_t>(memory) + kHugePage) & ~(kHugePage - 1);
  madvise(reinterpret_cast<void*>(start), bytes - kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace anyglm::platform
