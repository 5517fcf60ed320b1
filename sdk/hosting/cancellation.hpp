#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <toolhost/posix.hpp>
#include <vector>

namespace toolhost::hosting {

/// Tells work that nobody wants its result. It costs nothing until someone waits on it.
class Cancellation {
 public:
  /// Calls `react` on cancellation, or at once if that has happened, for as long as it lives.
  /// `react` runs under a lock, so it must be brief.
  class Listener {
   public:
    Listener(Cancellation& source, std::function<void()> react);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

   private:
    friend Cancellation;
    Cancellation& source_;
    std::function<void()> react_;
  };

  void cancel();
  bool cancelled() const { return cancelled_.load(std::memory_order_acquire); }
  /// Readable once cancelled. Throws Error when no descriptor is left.
  int fd();

 private:
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  std::optional<Event> event_;
  std::vector<Listener*> listeners_;
};

}  // namespace toolhost::hosting
