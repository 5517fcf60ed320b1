#include "concurrent_writers.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <thread>
#include <toolhost/atomic_file.hpp>
#include <vector>

namespace toolhost {
namespace {

bool poll_until(std::chrono::milliseconds timeout, auto condition) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

/// The entries of a directory in /proc, which may be unreadable or vanish at any moment.
std::vector<std::filesystem::path> list_proc_entries(const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error))
    entries.push_back(entry->path());
  return entries;
}

/// Sees only the processes that this account may inspect.
bool has_writer_in_proc(int file) {
  struct stat status{};
  if (fstat(file, &status) != 0) throw system_failure("Cannot stat an open file");
  const auto is_write_descriptor = [&](const std::filesystem::path& link) {
    struct stat other{};
    return lstat(link.c_str(), &other) == 0 && (other.st_mode & S_IWUSR) != 0 && stat(link.c_str(), &other) == 0 &&
           is_same_inode(status, other);
  };
  return std::ranges::any_of(list_proc_entries("/proc"), [&](const std::filesystem::path& process) {
    return std::ranges::any_of(list_proc_entries(process / "fd"), is_write_descriptor);
  });
}

/// NFS and SMB deny a lease unless the server has granted one, so a denial there proves nothing.
bool is_on_network_file_system(int file) {
  struct statfs status{};
  if (fstatfs(file, &status) != 0) return false;
  const auto type = static_cast<uint32_t>(status.f_type);
  return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC;
}

/// The kernel denies a read lease while any process, of any user, has the inode open for writing.
bool has_writer(int file) {
  // A lease break raises SIGIO, which would terminate this process. SIGURG is ignored by default.
  if (!is_on_network_file_system(file) && fcntl(file, F_SETSIG, SIGURG) == 0) {
    if (fcntl(file, F_SETLEASE, F_RDLCK) == 0) {
      fcntl(file, F_SETLEASE, F_UNLCK);
      return false;
    }
    if (errno == EAGAIN) return true;
  }
  return has_writer_in_proc(file);
}

}  // namespace

bool lock_for_replacement(int file, int directory) {
  return poll_until(kReplacementLockTimeout, [&] {
    if (flock(file, LOCK_EX | LOCK_NB) == 0 || (errno != EWOULDBLOCK && flock(directory, LOCK_EX | LOCK_NB) == 0))
      return true;
    if (errno != EWOULDBLOCK) throw system_failure("Cannot lock the file or its directory");
    return false;
  });
}

bool wait_for_writers(int file, std::chrono::milliseconds timeout) {
  return poll_until(timeout, [&] { return !has_writer(file); });
}

void wait_after_recent_write(const struct stat& status) {
  using std::chrono::nanoseconds;
  // write(2) sets both times to one value.
  if (status.st_mtim != status.st_ctim) return;
  const nanoseconds written = std::chrono::seconds(status.st_mtim.tv_sec) + nanoseconds(status.st_mtim.tv_nsec);
  const nanoseconds age = std::chrono::system_clock::now().time_since_epoch() - written;
  std::this_thread::sleep_for(kWriterIdleTime - std::max(age, nanoseconds::zero()));
}

void mark_as_replacement(int file) {
  struct stat status{};
  if (fstat(file, &status) != 0 || status.st_mtim.tv_nsec == 0) return;
  const std::array times{status.st_atim, timespec{status.st_mtim.tv_sec, status.st_mtim.tv_nsec - 1}};
  futimens(file, times.data());
}

}  // namespace toolhost
