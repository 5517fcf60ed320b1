// A logged-in connection and its channels, whichever route made it. One thread uses it at a time.
#pragma once

#include <poll.h>

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <toolhost/posix.hpp>
#include <vector>

#include "transport/endpoint.hpp"

namespace toolhost::ssh {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// A session stops accepting channel data while this many bytes wait for the socket.
inline constexpr size_t kMaxQueuedBytes = size_t{256} << 10U;

enum class Step : uint8_t { name, port, host_key, login, shell };
constexpr auto enum_names(Step /*tag*/) { return std::array{"name", "port", "host_key", "login", "shell"}; }

/// Why a machine could not be used. Nothing has run on it.
class Failure : public Error {
 public:
  Failure(Step failed, const std::string& message, std::string unknown_key = {})
      : Error(message), step(failed), fingerprint(std::move(unknown_key)) {}

  Step step;
  std::string fingerprint;  // Of a host key that nobody has trusted yet.
};

/// The connection broke, or did not answer in time.
class Lost : public Error {
 public:
  using Error::Error;
};

class Cancelled : public Error {
 public:
  Cancelled() : Error("The call was cancelled.") {}
};

struct Deadline {
  Clock::time_point at;
  int cancel_fd = -1;

  static Deadline in(Clock::duration time, int cancel_fd = -1) { return {Clock::now() + time, cancel_fd}; }
  /// Throws Cancelled, or Lost once the time is up.
  void check() const;
};

/// poll(), until a point in time.
void poll_until(std::span<pollfd> watched, Clock::time_point until);

struct Ending {
  int code = 0;
  std::string signal{};  // "TERM"
};

/// A remote program's streams. Connection::wait() moves the bytes.
struct Channel {
  /// A stream is not read while this much of it waits to be taken.
  static constexpr size_t kBuffer = size_t{1} << 20U;

  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  /// How a program that is known to have ended did so, while its children hold the streams.
  virtual Ending early_ending() const = 0;

  std::string unsent;
  bool close_input = false;  // Once all is sent.
  std::string out;
  std::string err;
  std::optional<Ending> ending;  // Set after the last byte has arrived.
};

class Connection {
 public:
  enum class Start : uint8_t { command, subsystem };

  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  /// The channel must go before the connection does.
  virtual std::unique_ptr<Channel> open(Start start, const std::string& what, const Deadline& deadline) = 0;
  /// Returns once a channel has changed, one of `others` is ready, or the time has come. Throws Lost.
  virtual void wait(std::span<pollfd> others, Clock::time_point until) = 0;
  /// Asks for the next channel now, which saves its user a round trip. It starts nothing, and does not wait.
  virtual void look_ahead() {}
  /// Keeps an idle connection alive. It does not wait.
  virtual void tend() {}
  /// False once it has broken, or a channel was dropped before its end.
  virtual bool reusable() const = 0;
  virtual bool is_openssh() const = 0;

  /// Stays open between commands, and ends the one under way if the connection goes: see guard_script().
  /// A route's destructor drops it first.
  std::unique_ptr<Channel> guard;
  bool allows_second_session = true;
  Clock::duration last_start{};  // How long the pool last waited for a session.
  std::string login_shell;       // Once a Shell has seen it.
  bool login_shell_is_altered = false;

  template <class Condition>
  void wait_until(const Deadline& deadline, Condition condition) {
    while (!condition()) {
      pollfd cancel{deadline.cancel_fd, POLLIN, 0};
      wait({&cancel, 1}, deadline.at);
      if (cancel.revents != 0 || (Clock::now() >= deadline.at && !condition())) deadline.check();
    }
  }
};

/// Logs in with libssh2 if that can, and otherwise with OpenSSH. Throws Failure.
std::unique_ptr<Connection> connect(const Endpoint& endpoint, int cancel_fd, bool prefer_openssh = false);

/// What libssh2 made of a machine. Without a connection, OpenSSH has the last word.
struct Attempt {
  std::unique_ptr<Connection> connection{};
  bool password_refused = false;
};
Attempt connect_with_libssh2(const Endpoint& endpoint, const Deadline& deadline);
std::unique_ptr<Connection> connect_with_openssh(const Endpoint& endpoint, const Deadline& deadline);

/// A TCP connection that does not block. Throws Failure.
Fd dial(const Hop& hop, const Deadline& deadline);

}  // namespace toolhost::ssh
