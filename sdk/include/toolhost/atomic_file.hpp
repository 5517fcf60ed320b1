// Creates or replaces a file in one step. roots.hpp gives the Place, and includes this header.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <toolhost/posix.hpp>

namespace toolhost {

struct Place;

/// How long a replacement waits for another process's lock on the file.
inline constexpr std::chrono::seconds kReplacementLockTimeout{5};
/// How long other programs must have left a file unwritten before it is replaced.
inline constexpr std::chrono::milliseconds kWriterIdleTime{250};
/// How long a replacement waits for a program that opened the old file at the moment of the rename to close it.
inline constexpr std::chrono::milliseconds kLateWriterTimeout{2000};

/// A file was not replaced, because that would have lost another process's write.
class WriteConflict : public Error {
 public:
  enum class Cause : uint8_t { modified, open_for_writing, locked };

  WriteConflict(Cause conflict_cause, std::string_view path);

  Cause cause;
};

/// A file that appears whole, at its commit, or not at all. If it replaces one, it keeps that one's mode, owner and
/// extended attributes. `place` must outlive it. All of it throws Error.
class AtomicFile {
 public:
  /// `mode`, less the umask, is for a new file.
  AtomicFile(const Place& place, bool overwrite, mode_t mode = 0666);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  int fd() const { return file_.get(); }
  void write(std::string_view bytes) const;
  /// Replaces whatever the destination holds by now.
  void commit();
  /// The commit for read, modify, write. Throws WriteConflict if the destination has changed since the constructor ran,
  /// differs from `expected_content`, or is open for writing. Commits of one file by several processes are serialized.
  void commit_if_unchanged(std::optional<std::string_view> expected_content = {});

 private:
  void copy_metadata_and_sync() const;
  void rename_to_destination(bool replace);
  bool exchange_with_destination() const;
  bool is_replaced_file_unchanged() const;
  bool starts_with_content(std::optional<std::string_view> content) const;
  void resolve_late_writes(bool is_exchanged, std::optional<std::string_view> expected_content, off_t new_size) const;

  const Place& place_;
  bool overwrite_;
  Fd replaced_;
  struct stat replaced_status_{};
  std::string temporary_;
  Fd file_;
};

void write_atomically(const Place& place, std::string_view bytes, bool overwrite = true, mode_t mode = 0666);

}  // namespace toolhost
