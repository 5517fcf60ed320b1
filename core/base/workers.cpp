#include "core/base/workers.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <toolhost/text.hpp>
#include <utility>

#include "core/base/clock.hpp"
#include "core/base/log.hpp"

namespace toolhost {
namespace {

constexpr seconds kIdleLife{30};

class Pool {
 public:
  void post(std::function<void()> work) {
    std::unique_lock lock(mutex_);
    queue_.push_back(std::move(work));
    const bool someone_is_free = idle_ >= queue_.size();
    lock.unlock();
    if (someone_is_free) return posted_.notify_one();
    try {
      std::thread([this] { serve(); }).detach();
    } catch (const std::system_error& error) {
      log(LogLevel::warning, cat("No new thread can start, so work has to wait: ", error.what()));
    }
  }

 private:
  void serve() {
    while (const std::function<void()> work = take()) {
      try {
        work();
      } catch (const std::exception& error) {
        log(LogLevel::error, error.what());
      }
    }
  }

  std::function<void()> take() {
    std::unique_lock lock(mutex_);
    ++idle_;
    const bool found = posted_.wait_for(lock, kIdleLife, [this] { return !queue_.empty(); });
    --idle_;
    if (!found) return {};
    std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    return work;
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> queue_;
  size_t idle_ = 0;
};

}  // namespace

void run_on_worker(std::function<void()> work) {
  static Pool& pool = *new Pool;  // Never destroyed: its threads run until the process exits.
  pool.post(std::move(work));
}

}  // namespace toolhost
