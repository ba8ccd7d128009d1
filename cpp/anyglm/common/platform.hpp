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

#ifdef _WIN32

// Windows runs the x87 unit at a double's precision, whatever the width of the type.
inline constexpr bool kHonoursLongDouble = false;

inline int after_fork(void (*)()) { return 0; }

using SignalHandler = void (*)(int);
inline void set_handler(int number, SignalHandler handler) { std::signal(number, handler); }
inline SignalHandler handler_of(int number) {
  const SignalHandler handler = std::signal(number, SIG_IGN);
  set_handler(number, handler);
  return handler;
}

#else

inline constexpr bool kHonoursLongDouble = true;

// Has each forked child call this.
inline int after_fork(void (*in_child)()) { return pthread_atfork(nullptr, nullptr, in_child); }

// The process's handler of a signal, with its flags.
using SignalHandler = struct sigaction;
inline void set_handler(int number, const SignalHandler& handler) {
  sigaction(number, &handler, nullptr);
}
inline SignalHandler handler_of(int number) {
  SignalHandler handler;
  sigaction(number, nullptr, &handler);
  return handler;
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
