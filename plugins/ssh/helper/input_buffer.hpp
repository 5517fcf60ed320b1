#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace toolhost::ssh {

/// The most recent input of a job, kept for retransmission after a dropped connection.
class InputBuffer {
 public:
  void append(std::string_view bytes) {
    bytes_ += bytes;
    if (bytes_.size() < 2 * kRetainedBytes) return;
    bytes_.erase(0, kRetainedBytes);
    begin_offset_ += kRetainedBytes;
  }

  uint64_t get_begin_offset() const { return begin_offset_; }
  uint64_t get_end_offset() const { return begin_offset_ + bytes_.size(); }
  std::string_view get_bytes_from(uint64_t offset) const {
    return std::string_view(bytes_).substr(std::clamp(offset, begin_offset_, get_end_offset()) - begin_offset_);
  }

 private:
  /// More than can be in transit: Channel::kBuffer, the 2 MiB window of OpenSSH, and the feeder's pipes.
  static constexpr size_t kRetainedBytes = size_t{8} << 20U;

  std::string bytes_;
  uint64_t begin_offset_ = 0;
};

}  // namespace toolhost::ssh
