// The C ABI's conventions, and threads. No OpenMP or TBB: each clashes with Blender's own copy.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <new>
#include <tuple>
#include <vector>

#ifdef _WIN32
#define KERNEL extern "C" __declspec(dllexport) int32_t
#else
#define KERNEL extern "C" __attribute__((visibility("default"))) int32_t
#endif

// A kernel's results, in order. The caller frees each. Asking Python for the memory would mean waiting for its lock.
struct Results {
  int64_t count;
  struct {
    void* memory;
    int64_t bytes;
  } blocks[8];
};

template <class T>
T* result(Results* results, size_t count) {
  void* memory = std::malloc(count * sizeof(T) + 1);
  if (!memory) throw std::bad_alloc();
  results->blocks[results->count++] = {memory, static_cast<int64_t>(count * sizeof(T))};
  return static_cast<T*>(memory);
}

template <class T>
void give(Results* results, const std::vector<T>& values) {
  std::copy(values.begin(), values.end(), result<T>(results, values.size()));
}

// Exceptions must not cross the ABI. The only ones possible mean no memory, or no room for a thread.
template <class Body>
int32_t guarded(Body body) {
  try {
    body();
    return 0;
  } catch (const std::exception&) {
    return 1;
  }
}

// Calls `work` here, and on up to `helpers` other threads as they come free. It returns when nothing is left to take.
void share_work(int64_t helpers, const std::function<void()>& work);

// Calls body(begin, end) on chunks of `grain`. No result may depend on the thread that gets a chunk.
template <class Body>
void parallel_chunks(int64_t count, int64_t grain, Body body) {
  std::atomic<int64_t> next{0};
  share_work((count - 1) / grain, [&] {
    for (int64_t begin; (begin = next.fetch_add(grain)) < count;) body(begin, std::min(begin + grain, count));
  });
}

template <class Body>
void parallel_for(int64_t count, int64_t grain, Body body) {
  parallel_chunks(count, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(static_cast<int32_t>(i));
  });
}
