#include "anyglm/common/object_lock.hpp"

#include <chrono>
#include <stdexcept>

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/platform.hpp"

namespace anyglm {
namespace {

constexpr std::uint64_t kOneFork = std::uint64_t(1) << 32;
constexpr std::chrono::milliseconds kWaitBetweenPolls{50};
constexpr std::int64_t kWorkOfAWait = 1 << 30;  // enough that each poll is heeded

// Written only in a new child, which has one thread.
std::uint64_t this_process = 0;
[[maybe_unused]] const int fork_handler = platform::after_fork([] { this_process += kOneFork; });

}  // namespace

void ObjectLock::join_users() {
  std::uint64_t seen = users_, count;
  do {
    count = seen % kOneFork;
    if (count > 0 && seen - count != this_process) {
      throw std::runtime_error(
          "this process was forked while another thread was using this object, so its copy may be "
          "half changed: fork before starting threads, or use the 'spawn' start method");
    }
  } while (!users_.compare_exchange_weak(seen, this_process + count + 1));
}

void ObjectLock::lock() {
  join_users();  // first, because a child's new thread may have the id of the holder left behind
  try {
    if (owner_ == std::this_thread::get_id()) {
      throw std::runtime_error("this object is busy: a callback must not use the object it serves");
    }
    // The system's clock, because some releases of ThreadSanitizer miss a wait on the steady one.
    while (!mutex_.try_lock() &&
           !mutex_.try_lock_until(std::chrono::system_clock::now() + kWaitBetweenPolls)) {
      poll_interrupt(kWorkOfAWait);
    }
  } catch (...) {
    --users_;
    throw;
  }
  owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
}

void ObjectLock::unlock() {
  owner_.store(std::thread::id(), std::memory_order_relaxed);
  mutex_.unlock();
  --users_;
}

}  // namespace anyglm
