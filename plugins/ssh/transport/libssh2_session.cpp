#include "transport/libssh2_session.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>

namespace toolhost::ssh {
namespace {

constexpr auto kQuietBeforeKeepAlive = 15s;
constexpr auto kSilenceBeforeLost = 30s;
/// It may be asking a person.
constexpr auto kWaitForAgent = 30s;

ssize_t or_errno(ssize_t result) { return result < 0 ? -errno : result; }

}  // namespace

class Libssh2Session::Stream final : public Channel {
 public:
  Stream(Libssh2Session& session, LIBSSH2_CHANNEL* channel) : session_(session), channel_(channel) {
    session_.streams_.push_back(this);
  }
  ~Stream() override {
    std::erase(session_.streams_, this);
    // sshd keeps the session of a program that still runs. Ours is then freed with the connection.
    if (!ending) session_.littered_ = true;
    libssh2_channel_free(channel_);
    session_.flush();
  }

  /// True if anything changed.
  bool pump() {
    if (ending) return false;
    const bool wrote = write();
    const bool got_out = read(0, out);
    const bool got_err = read(SSH_EXTENDED_DATA_STDERR, err);
    if (libssh2_channel_eof(channel_) != 1 || libssh2_channel_wait_closed(channel_) != 0) {
      return wrote || got_out || got_err;
    }
    if (libssh2_channel_eof(channel_) != 1) return true;  // Stderr may go on after the end of stdout.
    ending = early_ending();
    return true;
  }

  Ending early_ending() const override {
    char* signal = nullptr;
    libssh2_channel_get_exit_signal(channel_, &signal, nullptr, nullptr, nullptr, nullptr, nullptr);
    Ending found{libssh2_channel_get_exit_status(channel_), signal != nullptr ? signal : ""};
    libssh2_free(session_.session_, signal);
    return found;
  }

 private:
  bool write() {
    size_t sent = 0;
    while (sent < unsent.size() && session_.outgoing_.size() < kMaxQueuedBytes) {
      const ssize_t written = libssh2_channel_write(channel_, unsent.data() + sent, unsent.size() - sent);
      if (written <= 0) break;
      sent += written;
    }
    unsent.erase(0, sent);
    if (close_input && unsent.empty() && !std::exchange(input_closed_, true)) libssh2_channel_send_eof(channel_);
    return sent > 0;
  }

  bool read(int stream, std::string& into) {
    std::array<char, 131072> buffer;
    const size_t before = into.size();
    for (ssize_t got = buffer.size(); got == static_cast<ssize_t>(buffer.size());) {
      // Even with no room, this takes in what has arrived, which the channel's window bounds.
      got = libssh2_channel_read_ex(channel_, stream, buffer.data(), into.size() < kBuffer ? buffer.size() : 0);
      if (got > 0) into.append(buffer.data(), got);
      if (got < 0 && got != LIBSSH2_ERROR_EAGAIN) session_.broken_ = true;
    }
    return into.size() > before;
  }

  Libssh2Session& session_;
  LIBSSH2_CHANNEL* channel_;
  bool input_closed_ = false;
};

Libssh2Session::Libssh2Session(Fd socket) : socket_(std::move(socket)) {
  static const int started = libssh2_init(0);
  session_ = started == 0 ? libssh2_session_init_ex(nullptr, nullptr, nullptr, this) : nullptr;
  if (session_ == nullptr) throw Error("Cannot start libssh2.");
  libssh2_session_set_blocking(session_, 0);
#if LIBSSH2_VERSION_NUM >= 0x010b01
  libssh2_session_callback_set2(session_, LIBSSH2_CALLBACK_SEND, reinterpret_cast<libssh2_cb_generic*>(queue));
  libssh2_session_callback_set2(session_, LIBSSH2_CALLBACK_RECV, reinterpret_cast<libssh2_cb_generic*>(receive));
#else
  libssh2_session_callback_set(session_, LIBSSH2_CALLBACK_SEND, reinterpret_cast<void*>(queue));
  libssh2_session_callback_set(session_, LIBSSH2_CALLBACK_RECV, reinterpret_cast<void*>(receive));
#endif
  libssh2_keepalive_config(session_, 1, 2);  // When to send one is decided here.
}

Libssh2Session::~Libssh2Session() {
  guard.reset();
  if (libssh2_userauth_authenticated(session_) != 0) libssh2_session_disconnect(session_, "Done");
  flush();
  broken_ = true;  // So that nothing waits for an answer.
  libssh2_session_free(session_);
}

/// Takes all that it is given. After a partial send, libssh2 would allow no call but the very same one.
/// libssh2 talks to the agent through these two as well.
ssize_t Libssh2Session::queue(libssh2_socket_t socket, const void* bytes, size_t size, int /*flags*/, void** abstract) {
  if (socket != of(abstract).socket_.get()) return or_errno(send(socket, bytes, size, MSG_NOSIGNAL));
  of(abstract).outgoing_.append(static_cast<const char*>(bytes), size);
  return static_cast<ssize_t>(size);
}

ssize_t Libssh2Session::receive(libssh2_socket_t socket, void* bytes, size_t size, int /*flags*/, void** abstract) {
  Libssh2Session& self = of(abstract);
  if (socket != self.socket_.get()) {
    return wait_readable({socket}, kWaitForAgent) < 0 ? -ETIMEDOUT : or_errno(recv(socket, bytes, size, 0));
  }
  if (self.broken_) return -ECONNRESET;
  const ssize_t got = recv(socket, bytes, size, 0);
  if (got < 0 && (errno == EAGAIN || errno == EINTR)) return -EAGAIN;
  if (got <= 0) return self.broken_ = true, -ECONNRESET;
  self.heard_ = true;
  self.heard_at_ = Clock::now();
  self.asked_at_.reset();
  return got;
}

void Libssh2Session::flush() {
  if (outgoing_.empty()) return;
  const ssize_t sent = send(socket_.get(), outgoing_.data(), outgoing_.size(), MSG_NOSIGNAL);
  if (sent > 0) outgoing_.erase(0, sent);
  if (sent < 0 && errno != EAGAIN && errno != EINTR) broken_ = true;
}

void Libssh2Session::sleep(std::span<pollfd> others, Clock::time_point until) {
  const bool was_full = outgoing_.size() >= kMaxQueuedBytes;
  flush();
  if (was_full && outgoing_.size() < kMaxQueuedBytes) until = Clock::now();
  // sshd leaves Nagle's algorithm on, so a delayed acknowledgement would hold up its next packet.
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
  std::vector<pollfd> watched(others.begin(), others.end());
  watched.push_back({socket_.get(), static_cast<short>(outgoing_.empty() ? POLLIN : POLLIN | POLLOUT), 0});
  poll_until(watched, until);
  std::copy_n(watched.begin(), others.size(), others.begin());
}

void Libssh2Session::give_up(const Deadline& deadline) {
  littered_ = true;
  deadline.check();
}

std::unique_ptr<Channel> Libssh2Session::open(Start start, const std::string& what, const Deadline& deadline) {
  asked_ahead_ = false;
  LIBSSH2_CHANNEL* channel = nullptr;
  const auto ask = [&] { return status_of(channel = libssh2_channel_open_session(session_)); };
  int status = finish(deadline, ask);
  // sshd still counts a session whose end reached it together with our request.
  if (status != 0 && !broken_) status = finish(deadline, ask);
  std::unique_ptr<Channel> stream;
  if (status == 0) {
    stream = std::make_unique<Stream>(*this, channel);
    status = finish(deadline, [&] {
      return start == Start::command ? libssh2_channel_exec(channel, what.c_str())
                                     : libssh2_channel_subsystem(channel, what.c_str());
    });
  }
  if (status == 0) return stream;
  if (broken_) throw Lost("The connection broke.");
  throw Failure(Step::shell, cat("The server refused to start ", start == Start::command ? "a session" : what,
                                 ". Look at its sshd_config."));
}

bool Libssh2Session::pump() {
  bool changed = false;
  // Reading for one channel can bring in what another waits for.
  do {
    heard_ = false;
    for (Stream* stream : streams_) changed = stream->pump() || changed;
  } while (heard_ && !changed && !broken_);
  flush();
  return changed;
}

void Libssh2Session::keep_alive() {
  const Clock::time_point now = Clock::now();
  if (asked_at_ && now - *asked_at_ >= kSilenceBeforeLost) broken_ = true;
  if (asked_at_ || now - heard_at_ < kQuietBeforeKeepAlive) return;
  asked_at_ = now;
  int next = 0;
  libssh2_keepalive_send(session_, &next);
}

void Libssh2Session::look_ahead() {
  // The answer is not awaited: libssh2 goes on from here at the next open().
  if (!std::exchange(asked_ahead_, true)) libssh2_channel_open_session(session_);
  flush();
}

void Libssh2Session::tend() {
  // libssh2 takes in answers, and the server's own keep-alives, only on behalf of a channel.
  if (!streams_.empty()) {
    pump();
    if (Clock::now() - heard_at_ > 2 * kQuietBeforeKeepAlive + kSilenceBeforeLost) broken_ = true;
  }
  int next = 0;
  libssh2_keepalive_send(session_, &next);
  flush();
}

void Libssh2Session::wait(std::span<pollfd> others, Clock::time_point until) {
  bool changed = pump();
  keep_alive();
  if (!broken_) sleep(others, changed ? Clock::now() : std::min(until, Clock::now() + kQuietBeforeKeepAlive));
  if (!changed) changed = pump();
  if (broken_ && !changed) throw Lost("The connection broke.");
}

}  // namespace toolhost::ssh
