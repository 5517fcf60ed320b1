// Detects other processes that write a file, and serializes those that replace it.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <toolhost/posix.hpp>

namespace toolhost {

/// Takes an exclusive flock(2) on `file`, or on `directory` where the file system rejects that for a read-only
/// descriptor, as NFS does. False if another process still holds the lock after the timeout. Throws Error.
bool lock_for_replacement(int file, int directory);

/// Waits until no process has the inode of `file`, a read-only descriptor, open for writing. False on timeout.
bool wait_for_writers(int file, std::chrono::milliseconds timeout);

/// If the last change in `status` was a recent write, sleeps until a program that writes repeatedly has written again.
void wait_after_recent_write(const struct stat& status);

/// Makes the file's mtime differ from its ctime even on a coarse clock, so that wait_after_recent_write() does not
/// sleep.
void mark_as_replacement(int file);

inline bool is_same_inode(const struct stat& first, const struct stat& second) {
  return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

inline bool operator==(const timespec& first, const timespec& second) {
  return first.tv_sec == second.tv_sec && first.tv_nsec == second.tv_nsec;
}

}  // namespace toolhost
