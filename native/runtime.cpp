// Helper threads. A click makes about a hundred short calls, and starting a thread would take as long as many of them.
#include "runtime.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace {
constexpr std::chrono::microseconds kAlert{1000};  // for so long a waiting thread stays awake, since waking is slow

std::atomic<int> thread_count{1};

class ThreadPool {
 public:
  void share(int helpers, const std::function<void()>& work) {
    Job job{work, helpers};
    std::unique_lock lock(mutex_);
    for (; started_ < helpers; ++started_) std::thread([this] { serve(); }).detach();
    open_.push_back(&job);
    changed();
    take_part(job, lock);
    await(lock, [&] { return !job.working; });
    if (job.failed) throw std::bad_alloc();
  }

  const int process = getpid();

 private:
  struct Job {
    const std::function<void()>& work;
    int seats, working = 0;
    bool failed = false;
  };

  void serve() {
    for (std::unique_lock lock(mutex_);;) {
      await(lock, [&] { return !open_.empty(); });
      Job& job = *open_.back();
      if (!--job.seats) open_.pop_back();
      take_part(job, lock);
    }
  }

  void take_part(Job& job, std::unique_lock<std::mutex>& lock) {
    ++job.working;
    lock.unlock();
    const bool failed = guarded([&] { job.work(); });
    lock.lock();
    open_.erase(std::remove(open_.begin(), open_.end(), &job), open_.end());
    --job.working, job.failed |= failed;
    changed();
  }

  void changed() { ++changes_, wake_.notify_all(); }

  template <class Condition>
  void await(std::unique_lock<std::mutex>& lock, Condition holds) {
    const auto drowsy = std::chrono::steady_clock::now() + kAlert;
    const auto alert = [&] { return std::chrono::steady_clock::now() < drowsy; };
    while (!holds() && alert()) {
      const unsigned seen = changes_;
      lock.unlock();
      while (changes_ == seen && alert()) std::this_thread::yield();
      lock.lock();
    }
    wake_.wait(lock, holds);
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::atomic<unsigned> changes_{0};
  std::vector<Job*> open_;
  int started_ = 0;
};

// Never freed, since its threads last as long as the process. A fork has none of them, and needs a pool of its own.
ThreadPool& pool() {
  static std::atomic<ThreadPool*> current{new ThreadPool};
  if (current.load()->process != getpid()) current = new ThreadPool;
  return *current;
}
}  // namespace

void share_work(int64_t helpers, const std::function<void()>& work) {
  helpers = std::min<int64_t>(helpers, thread_count - 1);
  if (helpers > 0) pool().share(static_cast<int>(helpers), work);
  else work();
}

KERNEL autoskin_free(void* memory) {
  std::free(memory);
  return 0;
}

KERNEL autoskin_set_threads(Results*, int32_t count) {
  thread_count = std::max(count, 1);
  return 0;
}

KERNEL autoskin_threads(Results* results) {
  return guarded([&] { *result<int32_t>(results, 1) = thread_count; });
}
