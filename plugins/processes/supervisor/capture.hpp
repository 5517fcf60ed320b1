#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/log_files.hpp"

namespace toolhost::processes {

/// One stream's output: its start and end in memory, and all of it in a log once there is one.
class Capture {
 public:
  /// How much of the start and of the end to hold.
  void hold(size_t bytes) { limit_ = bytes; }

  void add(std::string_view bytes) {
    size_ += bytes.size();
    if (log_) log_->write(bytes);
    // Until it is settled where the output goes, none of it may be dropped.
    const size_t room = settled_ ? limit_ - std::min(limit_, head_.size()) : bytes.size();
    head_ += bytes.substr(0, room);
    if (room >= bytes.size() || limit_ == 0) return;
    tail_ += bytes.substr(room);
    if (tail_.size() > 2 * limit_) tail_.erase(0, tail_.size() - limit_);
  }

  /// Whether reading should pause until settle().
  bool overflows() const { return !settled_ && head_.size() > limit_; }

  void settle(std::optional<LogWriter> log) {
    log_ = std::move(log);
    if (log_ && !settled_) log_->write(head_);
    settled_ = true;
  }

  /// Frees the memory, since nobody will ask for it.
  void forget() {
    limit_ = 0;
    settled_ = true;
    std::string().swap(head_);
    std::string().swap(tail_);
  }

  uint64_t size() const { return size_; }
  const std::string& head() const { return head_; }
  const std::string& tail() const { return tail_; }
  bool lost_any() const { return log_ && log_->lost_any(); }

 private:
  size_t limit_ = 0;
  uint64_t size_ = 0;
  bool settled_ = false;
  std::string head_, tail_;
  std::optional<LogWriter> log_;
};

}  // namespace toolhost::processes
