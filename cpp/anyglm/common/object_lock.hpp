// The lock that makes one set or policy safe to share between threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>

namespace anyglm {

// A mutex that throws where another would wait for ever: when a user's callback calls back into the
// busy object, and when the holder was left behind by `fork`. A wait can be interrupted.
class ObjectLock {
 public:
  void lock();
  void unlock();

 private:
  void join_users();

  std::timed_mutex mutex_;
  std::atomic<std::thread::id> owner_{std::thread::id()};
  // The threads that hold the lock or wait for it, in the low half. The high half says which
  // process they belong to: the number of forks that led to it.
  std::atomic<std::uint64_t> users_{0};
};

}  // namespace anyglm
