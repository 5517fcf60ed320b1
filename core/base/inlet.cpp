#include "core/base/inlet.hpp"

#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <toolhost/posix.hpp>

#include "core/base/clock.hpp"

namespace toolhost {

void Inlet::make_room() {
  constexpr size_t kWorthFreeing = size_t{4} << 20U;
  if (start_ > 0) {
    std::memmove(bytes_.data(), bytes_.data() + start_, end_ - start_);
    end_ -= start_;
    start_ = 0;
  }
  if (end_ == 0 && bytes_.size() > kWorthFreeing) bytes_ = std::vector<char>();
  if (bytes_.size() - end_ < usual_size_ / 2) bytes_.resize(std::max(usual_size_, 2 * bytes_.size()));
}

bool Inlet::read_from(int fd) {
  while (true) {
    const ssize_t count = fill([fd](char* into, size_t room) { return read(fd, into, room); });
    if (count >= 0) return count > 0;
    if (errno == EAGAIN) {
      wait_readable({fd});
    } else if (errno != EINTR) {
      return false;
    }
  }
}

bool Inlet::read_eagerly_from(int fd) {
  const Clock::time_point soon = Clock::now() + std::chrono::microseconds(60);
  // Yielding lets a sender that shares this core get on.
  for (pollfd watched{fd, POLLIN, 0}; sender_is_quick_ && poll(&watched, 1, 0) == 0 && Clock::now() < soon;) {
    sched_yield();
  }
  const bool more = read_from(fd);
  sender_is_quick_ = Clock::now() < soon;
  return more;
}

}  // namespace toolhost
