// Preloaded into Python, this makes a chosen allocation of anyglm's C++ fail. It needs glibc.
#include <cstdint>
#include <cstdlib>
#include <new>

extern "C" void* __libc_malloc(std::size_t);
extern "C" void* __libc_calloc(std::size_t, std::size_t);
extern "C" void* __libc_realloc(void*, std::size_t);

// Set through ctypes. Only code between the two addresses is counted.
std::uintptr_t code_begin = 0, code_end = 0;
long countdown = 0;  // the allocation that brings it from 1 to 0 fails

namespace {

bool fails(const void* caller) {
  const auto address = reinterpret_cast<std::uintptr_t>(caller);
  return address >= code_begin && address < code_end && countdown > 0 && --countdown == 0;
}

void* or_throw(void* memory) { return memory ? memory : throw std::bad_alloc(); }

}  // namespace

extern "C" void* malloc(std::size_t bytes) noexcept {
  return fails(__builtin_return_address(0)) ? nullptr : __libc_malloc(bytes);
}

extern "C" void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return fails(__builtin_return_address(0)) ? nullptr : __libc_calloc(count, bytes);
}

extern "C" void* realloc(void* memory, std::size_t bytes) noexcept {
  return fails(__builtin_return_address(0)) ? nullptr : __libc_realloc(memory, bytes);
}

void* operator new(std::size_t bytes) {
  return or_throw(fails(__builtin_return_address(0)) ? nullptr : __libc_malloc(bytes));
}

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  if (fails(__builtin_return_address(0))) throw std::bad_alloc();
  return or_throw(std::aligned_alloc(std::size_t(alignment), bytes));
}
