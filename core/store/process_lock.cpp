#include "core/store/process_lock.hpp"

#include <fcntl.h>

#include <limits>
#include <random>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

struct flock make_byte_lock(short type, off_t offset) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1, .l_pid = 0};
}

}  // namespace

int ProcessLock::get_descriptor() {
  if (!descriptor_) descriptor_ = Fd(open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!descriptor_) throw system_failure(cat("Cannot open ", directory_));
  return descriptor_.get();
}

int64_t ProcessLock::acquire() {
  if (id_ != 0) return id_;
  std::random_device entropy;
  const off_t offset = std::uniform_int_distribution<off_t>(1, std::numeric_limits<off_t>::max() - 1)(entropy);
  struct flock lock = make_byte_lock(F_RDLCK, offset);
  if (fcntl(get_descriptor(), F_OFD_SETLK, &lock) != 0) throw system_failure(cat("Cannot lock ", directory_));
  id_ = offset;
  return id_;
}

bool ProcessLock::is_alive(int64_t process_id) {
  if (process_id == id_) return true;
  struct flock lock = make_byte_lock(F_WRLCK, process_id);
  if (fcntl(get_descriptor(), F_OFD_GETLK, &lock) != 0) throw system_failure(cat("Cannot test a lock on ", directory_));
  return lock.l_type != F_UNLCK;
}

}  // namespace toolhost
