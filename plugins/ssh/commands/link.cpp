#include "commands/link.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "commands/descriptor_passing.hpp"
#include "transport/system.hpp"

namespace toolhost::ssh {
namespace {

bool is_our_account(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

int signal_number(const std::string& name) {
  for (int number = 1; number < SIGRTMIN; ++number) {
    if (const char* known = sigabbrev_np(number); known != nullptr && name == known) return number;
  }
  return 0;
}

}  // namespace

Link::Link() : name_("toolhost-" + random_hex(16)), listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  name_.copy(address.sun_path + 1, name_.size());
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name_.size());
  if (bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), size) != 0 || listen(listener_.get(), 8) != 0) {
    throw system_failure("Cannot make a socket");
  }
}

bool Link::accept(std::chrono::seconds patience) {
  const Clock::time_point give_up_at = Clock::now() + patience;
  const Fd listener = std::move(listener_);
  // Any account can connect to an abstract socket.
  while (!socket_ || !is_our_account(socket_)) {
    socket_ = Fd();
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(give_up_at - Clock::now());
    if (left <= 0ms || wait_readable({listener.get()}, left) < 0) return false;
    socket_ = Fd(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  }
  std::optional<std::vector<Fd>> received = receive_descriptors(socket_.get());
  if (!received || received->size() != streams.size()) return false;
  std::ranges::move(*received, streams.begin());
  for (const Fd& stream : streams) fcntl(stream.get(), F_SETFL, O_NONBLOCK);
  return true;
}

int Link::signal() {
  char number = 0;
  if (recv(socket_.get(), &number, 1, 0) == 1) return number;
  socket_ = Fd();
  return SIGKILL;
}

void Link::remark(std::string_view text) const { write_all(streams[2].get(), cat("[toolhost: ", text, "]\n")); }

void Link::end(const Ending& ending) {
  if (!ending.signal.empty() && signal_number(ending.signal) == 0)
    remark("A signal ended it, but sshd did not say which.");
  streams = {};
  report(ending, false);
  socket_ = Fd();
}

void Link::report(const Ending& ending, bool leave_child) const {
  constexpr int kFailed = 255;
  // Windows has wider exit codes, and a failure must not be cut down to 0.
  const bool fits = ending.signal.empty() && ending.code >= 0 && ending.code <= kFailed;
  const std::array<char, 3> bytes{static_cast<char>(fits ? ending.code : kFailed),
                                  static_cast<char>(signal_number(ending.signal)), static_cast<char>(leave_child)};
  send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

}  // namespace toolhost::ssh
