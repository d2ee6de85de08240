#include "runtime.h"

std::atomic<int> thread_count{1};

KERNEL autoskin_set_threads(Allocate, int32_t count) {
  thread_count = std::max(count, 1);
  return 0;
}
