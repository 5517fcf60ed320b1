#include "common/log_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <toolhost/text.hpp>
#include <tuple>

#include "common/files.hpp"

namespace toolhost::processes {
namespace {

constexpr uint64_t kFilesPerStream = 16;
/// A stream's head is this fraction of its size limit.
constexpr uint64_t kHeadDivisor = 8;
/// A stream's first file, which is written without a look at the total.
constexpr uint64_t kSmallFileBytes = 65536;

/// Each stream keeps its newest file, so there must be room in the total for one of every job's.
uint64_t file_size(uint64_t stream_bytes, uint64_t total_bytes) {
  constexpr uint64_t kFilesInTotal = 1024;
  return std::min(stream_bytes / kFilesPerStream, std::max(total_bytes / kFilesInTotal, kSmallFileBytes));
}

std::vector<uint64_t> file_starts(const std::vector<std::string>& names, std::string_view stream) {
  std::vector<uint64_t> starts;
  for (const std::string& name : names) {
    if (name.starts_with(stream)) starts.push_back(leading_number<uint64_t>(name.substr(name.find('.') + 1)));
  }
  std::ranges::sort(starts);
  return starts;
}

struct stat stat_of(const std::string& path) {
  struct stat facts{};
  stat(path.c_str(), &facts);
  return facts;
}

/// Deletes the oldest files of all jobs until the rest fit. Each stream keeps its newest, and its first goes last.
void sweep(const std::string& jobs_folder, uint64_t total_bytes) {
  struct Spare {
    time_t written;
    uint64_t start;
    uint64_t bytes;
    std::string path;
  };
  std::vector<Spare> spares;
  uint64_t used = 0;
  for (const std::string& job : names_in(jobs_folder)) {
    const std::string folder = cat(jobs_folder, '/', job);
    const std::vector<std::string> names = names_in(folder);
    for (const std::string_view stream : kStreams) {
      const std::vector<uint64_t> starts = file_starts(names, stream);
      time_t written = 0;
      for (const uint64_t start : starts) {
        std::string path = cat(folder, '/', stream, '.', start);
        const struct stat facts = stat_of(path);
        used += facts.st_size;
        // Even if the clock was set back, a log loses its files in order.
        written = std::max(written, facts.st_mtime);
        if (start != starts.back()) spares.push_back({written, start, static_cast<uint64_t>(facts.st_size), path});
      }
    }
  }
  std::ranges::sort(spares, {},
                    [](const Spare& spare) { return std::tuple(spare.start == 0, spare.written, spare.start); });
  for (const Spare& spare : spares) {
    if (used <= total_bytes) break;
    unlink(spare.path.c_str());
    used -= spare.bytes;
  }
}

}  // namespace

LogReader::LogReader(const std::string& folder, std::string_view stream) : prefix_(cat(folder, '/', stream, '.')) {
  starts_ = file_starts(names_in(folder), stream);
  if (!starts_.empty()) end_ = starts_.back() + stat_of(cat(prefix_, starts_.back())).st_size;
}

std::string LogReader::read(uint64_t from, uint64_t to) const {
  std::string bytes;
  for (size_t i = 0; i < starts_.size(); ++i) {
    const uint64_t first = std::max(from, starts_[i]);
    const uint64_t last = std::min(to, i + 1 < starts_.size() ? starts_[i + 1] : end_);
    if (first >= last) continue;
    const Fd file = open_file(cat(prefix_, starts_[i]), O_RDONLY);
    const size_t had = bytes.size();
    bytes.resize(had + last - first);
    const ssize_t got = pread(file.get(), bytes.data() + had, last - first, static_cast<off_t>(first - starts_[i]));
    if (got != static_cast<ssize_t>(last - first)) bytes.clear();
  }
  return bytes;
}

std::vector<LogReader> LogReader::split_at_gaps() const {
  std::vector<LogReader> segments;
  for (const uint64_t start : starts_) {
    const bool is_last = start == starts_.back();
    const uint64_t file_end = is_last ? end_ : start + stat_of(cat(prefix_, start)).st_size;
    if (file_end == start && !is_last) continue;  // Deleted since the directory was listed.
    if (segments.empty() || segments.back().end_ != start) segments.push_back(LogReader(prefix_));
    segments.back().starts_.push_back(start);
    segments.back().end_ = file_end;
  }
  if (segments.empty()) segments.push_back(*this);
  return segments;
}

LogWriter::LogWriter(std::string folder, std::string_view stream, uint64_t stream_bytes, uint64_t total_bytes)
    : folder_(std::move(folder)),
      stream_(stream),
      total_bytes_(total_bytes),
      file_bytes_(file_size(stream_bytes, total_bytes)),
      head_bytes_(stream_bytes / kHeadDivisor),
      tail_bytes_(stream_bytes - head_bytes_ - file_bytes_),
      end_(LogReader(folder_, stream).end()) {}

void LogWriter::write(std::string_view bytes) {
  if (untold_loss_ > 0) {
    if (append(cat("\n[toolhost: ", untold_loss_, " bytes are missing here, as the disk was full]\n")) > 0) {
      untold_loss_ += bytes.size();
      return;
    }
  }
  untold_loss_ = append(bytes);
  lost_any_ = lost_any_ || untold_loss_ > 0;
}

size_t LogWriter::append(std::string_view bytes) {
  while (!bytes.empty() && (room_ > 0 || start_file())) {
    const ssize_t written = ::write(file_.get(), bytes.data(), std::min<uint64_t>(bytes.size(), room_));
    if (written <= 0) break;
    bytes.remove_prefix(written);
    end_ += written;
    room_ -= written;
  }
  return bytes.size();
}

bool LogWriter::start_file() {
  const std::string prefix = cat(folder_, '/', stream_, '.');
  file_ = open_file(cat(prefix, end_), O_WRONLY | O_CREAT | O_APPEND);
  if (!file_) return false;
  room_ = end_ == 0 ? std::min(file_bytes_, kSmallFileBytes) : file_bytes_;
  if (end_ == 0) return true;

  bool made_room = false;
  for (const uint64_t start : file_starts(names_in(folder_), stream_)) {
    if (start >= head_bytes_ && end_ + file_bytes_ - start > tail_bytes_) {
      made_room = unlink(cat(prefix, start).c_str()) == 0;
    }
  }
  // A log at its own cap adds nothing to the total, so an endless printer never has to look at the others.
  if (!made_room) sweep(folder_.substr(0, folder_.rfind('/')), total_bytes_ - std::min(total_bytes_, file_bytes_));
  return true;
}

}  // namespace toolhost::processes
