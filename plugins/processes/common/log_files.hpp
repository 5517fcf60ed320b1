// A stream's log is its raw bytes, in files named for the offset at which each starts: stdout.0,
// stdout.1048576 and so on. Rotation deletes whole files, so an offset means the same byte for ever, and a gap
// is a range of offsets that no file holds. It spares the log's head, but a reader must expect gaps anywhere.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <toolhost/posix.hpp>
#include <vector>

namespace toolhost::processes {

inline constexpr std::array<std::string_view, 2> kStreams{"stdout", "stderr"};

/// One stream's log, as it was when this was made.
class LogReader {
 public:
  LogReader(const std::string& folder, std::string_view stream);

  uint64_t begin() const { return starts_.empty() ? 0 : starts_.front(); }
  uint64_t end() const { return end_; }
  /// The bytes from `from` up to `to`. If that range has a gap, only the bytes after the last gap.
  std::string read(uint64_t from, uint64_t to) const;
  /// The contiguous segments of the log, in order. There is at least one.
  std::vector<LogReader> split_at_gaps() const;

 private:
  explicit LogReader(std::string prefix) : prefix_(std::move(prefix)) {}

  std::string prefix_;
  std::vector<uint64_t> starts_;
  uint64_t end_ = 0;
};

/// Appends to one stream's log, after whatever it holds.
class LogWriter {
 public:
  /// `total_bytes` is for the logs of all the jobs whose folders are beside `folder`.
  LogWriter(std::string folder, std::string_view stream, uint64_t stream_bytes, uint64_t total_bytes);

  /// Never fails: what the disk refuses is dropped, and the log says so once there is room again.
  void write(std::string_view bytes);
  bool lost_any() const { return lost_any_; }

 private:
  /// Returns how much was not written.
  size_t append(std::string_view bytes);
  bool start_file();

  std::string folder_;
  std::string_view stream_;
  uint64_t total_bytes_, file_bytes_;
  uint64_t head_bytes_;  // Rotation keeps the files that start before this offset,
  uint64_t tail_bytes_;  // and those that start within this distance of the end.
  Fd file_;
  uint64_t end_ = 0;
  uint64_t room_ = 0;
  uint64_t untold_loss_ = 0;
  bool lost_any_ = false;
};

}  // namespace toolhost::processes
