#pragma once

#include <functional>
#include <future>
#include <map>
#include <mutex>

#include "transport/connection.hpp"

namespace toolhost::ssh {

/// Work that goes on after the call that began it, and after a reload: it must hold all that it needs.
class Errands {
 public:
  /// Returns what went wrong, or "".
  using Work = std::function<std::string()>;
  using Runner = std::move_only_function<void()>;

  /// Runs `work` on a new thread.
  void start(const std::string& name, Work work);
  /// Returns a function that runs `work` on the thread that calls it.
  Runner register_work(const std::string& name, Work work);
  /// What the errand returned, or nothing if it still runs after `patience`.
  std::optional<std::string> outcome(const std::string& name, Clock::duration patience);

 private:
  struct Errand {
    std::shared_future<std::string> problem;
    std::optional<Clock::time_point> seen_ended_at{};
  };

  std::mutex mutex_;
  std::map<std::string, Errand> errands_;
};

}  // namespace toolhost::ssh
