#pragma once

#include <cstdint>
#include <string>
#include <toolhost/posix.hpp>

namespace toolhost {

/// Tells whether another process that uses a directory is alive. Each process locks one byte of the directory, at an
/// offset that is its id, and the kernel releases the lock when the process dies. Unlike a pid, that works across
/// PID namespaces and reboots. Not thread-safe. Failures throw Error.
class ProcessLock {
 public:
  explicit ProcessLock(std::string directory) : directory_(std::move(directory)) {}

  /// The id of this process. The first call takes the lock.
  int64_t acquire();
  bool is_alive(int64_t process_id);

 private:
  int get_descriptor();

  std::string directory_;
  Fd descriptor_;
  int64_t id_ = 0;
};

}  // namespace toolhost
