#pragma once

#include <condition_variable>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <toolhost/posix.hpp>
#include <vector>

namespace toolhost {

/// A descriptor that many threads send whole messages to, in as few writes as possible.
class Outlet : public std::enable_shared_from_this<Outlet> {
 public:
  /// What happens when the other side is not reading.
  enum class WhenFull : uint8_t {
    wait,    // The sender waits, which slows it to the reader's pace.
    detach,  // A worker waits in its place. For sockets.
  };

  /// While one lives, what its thread sends is held back, and then leaves in one write for each outlet.
  class Batch {
   public:
    Batch();
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch();

   private:
    friend Outlet;
    std::vector<std::shared_ptr<Outlet>> held_;
  };

  Outlet(Fd fd, WhenFull when_full) : fd_(std::move(fd)), when_full_(when_full) {}

  /// The pieces make up one message. Once a write has failed, messages are dropped.
  void send(std::initializer_list<std::string_view> pieces);
  /// Waits until everything sent so far is written.
  void drain();
  /// Writes what this thread's batch holds. Call it before waiting for an answer to any of that.
  static void flush_batch();

  int fd() const { return fd_.get(); }

 private:
  void flush(std::unique_lock<std::mutex>& lock);
  void write_out(std::unique_lock<std::mutex>& lock, bool may_wait);

  const Fd fd_;
  const WhenFull when_full_;
  std::mutex mutex_;
  std::condition_variable written_;
  std::string queued_;
  std::string leaving_;  // Belongs to the thread that set `writing_`.
  bool writing_ = false;
  bool broken_ = false;
};

}  // namespace toolhost
