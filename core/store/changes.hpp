#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <toolhost/posix.hpp>

#include "core/base/clock.hpp"

namespace toolhost {

enum class Topic : uint8_t { tokens, secrets, approvals, audit, documents };

/// A counter for each part of the store, in memory that all the processes of one state folder share.
/// With it, a cache learns that it is stale for the price of one load, and a waiter sleeps without polling.
class Changes {
 public:
  explicit Changes(std::string path);
  Changes(const Changes&) = delete;
  Changes& operator=(const Changes&) = delete;
  ~Changes();

  /// Read it before the data that it stands for.
  uint32_t count(Topic topic) const { return counter(topic).load(std::memory_order_acquire); }
  /// Call it before a commit. Throws Error while the folder is read-only, where the others would not hear of it.
  void require_writable();
  /// Call it after the commit. One too many does no harm.
  void announce(Topic topic);
  void announce_all();
  /// Returns when the count is no longer `seen`, when the time is up, or earlier.
  void wait(Topic topic, uint32_t seen, milliseconds time) const;

  /// Records, permanently, that this process no longer shares its files with the others, and wakes every waiter.
  void detach(std::string reason);
  bool is_detached() const { return is_detached_.load(std::memory_order_acquire); }
  /// Throws Error with the `reason` of detach().
  void require_attached() const;
  /// Makes this process survive a truncation of the file, as by `cp` over it, which otherwise raises SIGBUS.
  /// It applies to one instance in a process.
  void install_truncation_handler() const;

 private:
  std::atomic<uint32_t>& counter(Topic topic) const { return counters_[static_cast<size_t>(topic) * kSpacing]; }

  static constexpr size_t kSpacing = 16;  // A cache line each.
  const std::string path_;
  std::atomic<uint32_t>* counters_ = nullptr;
  std::atomic<bool> writable_ = false;
  Fd file_;  // Open once `writable_` is set.
  std::atomic<bool> is_detached_ = false;
  std::once_flag detach_once_;
  std::string detach_reason_;
};

/// Calls `react` on a thread of its own after changes to a topic.
class ChangeWatcher {
 public:
  ChangeWatcher(Changes& changes, Topic topic, std::function<void()> react);
  ChangeWatcher(const ChangeWatcher&) = delete;
  ChangeWatcher& operator=(const ChangeWatcher&) = delete;
  ~ChangeWatcher();

 private:
  Changes& changes_;
  Topic topic_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace toolhost
