// The route through the system's OpenSSH. A master logs in and encrypts. In the proxy mode of its control socket
// (PROTOCOL.mux), it passes on the channel messages of RFC 4254, with the signals that ssh's own client would drop.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "transport/openssh_login.hpp"
#include "transport/wire.hpp"

namespace toolhost::ssh {
namespace {

namespace mux {
constexpr uint32_t kHello = 1, kVersion = 4, kAskForProxy = 0x1000000f, kIsProxy = 0x8000000f;
}
namespace message {
constexpr uint8_t kOpen = 90, kOpened = 91, kNotOpened = 92, kWindow = 93, kData = 94, kErrorData = 95, kEnd = 96,
                  kClose = 97, kRequest = 98, kFailure = 100;
}
constexpr uint32_t kWindowBytes = 2 * Channel::kBuffer;
constexpr uint32_t kPacketBytes = 32768;
constexpr int kNoExitCode = 255;

/// The ssh that holds the connection. It ends when this does.
class Master {
 public:
  Master() = default;
  Master(const Master&) = delete;
  Master& operator=(const Master&) = delete;
  ~Master() {
    tether_ = Fd();
    if (pid_ != 0) reap(pid_, 1s);
  }

  /// Returns a connection to its control socket.
  Fd log_in(const Endpoint& endpoint, const Deadline& deadline) {
    const std::string socket = scratch_.path("socket");
    const std::string log_file = scratch_.write("log", "");
    const Fd log(open(log_file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    auto [ours, theirs] = socket_pair();
    tether_ = std::move(ours);
    SpawnOptions options = master_command(endpoint, scratch_, socket);
    options.descriptors = {theirs.get(), -1, log.get()};
    pid_ = spawn(options);
    const Fd process = watch_process(pid_);
    // The socket appears once ssh has logged in, and nothing announces it.
    while (!exists(socket)) {
      if (wait_readable({process.get()}, 5ms) >= 0) throw diagnose(endpoint, scratch_, read_or_empty(log_file));
      deadline.check();
    }
    if (contains(read_or_empty(log_file), "Failed to add the host")) {
      throw Failure(Step::host_key, cat("Cannot record the host key in ", endpoint.known_hosts.front(),
                                        ". Make it writable, or set known_hosts under [plugins.ssh]."));
    }
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    socket.copy(address.sun_path, sizeof address.sun_path - 1);
    Fd control(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (::connect(control.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
      throw Lost("The connection broke.");
    }
    return control;
  }

 private:
  TemporaryFolder scratch_{place_for_sockets()};
  pid_t pid_ = 0;
  Fd tether_;
};

class OpensshSession final : public Connection {
 public:
  OpensshSession(const Endpoint& endpoint, const Deadline& deadline)
      : control_(master_.log_in(endpoint, deadline)),
        outgoing_(sized(wire(mux::kHello) + wire(mux::kVersion)) + sized(wire(mux::kAskForProxy) + wire(0U))),
        forwards_agent_(endpoint.target().forwards_agent) {}
  ~OpensshSession() override { guard.reset(); }

  std::unique_ptr<Channel> open(Start start, const std::string& what, const Deadline& deadline) override {
    wait_until(deadline, [&] { return is_proxy_; });
    // Twice, since sshd still counts a session whose end reached it together with our request.
    for (int attempt = 0; attempt < 2; ++attempt) {
      auto stream = std::make_unique<Stream>(*this);
      wait_until(deadline, [&] { return stream->is_open() || stream->ending; });
      if (stream->ending) continue;
      if (forwards_agent_) stream->tell(message::kRequest, sized("auth-agent-req@openssh.com") + '\0');
      stream->tell(message::kRequest, cat(sized(start == Start::command ? "exec" : "subsystem"), '\1', sized(what)));
      return stream;
    }
    throw Failure(Step::shell, "The server refused to start a session. Look at its sshd_config.");
  }

  void wait(std::span<pollfd> others, Clock::time_point until) override {
    bool changed = pump();
    if (!broken_) {
      std::vector<pollfd> watched(others.begin(), others.end());
      watched.push_back({control_.get(), static_cast<short>(outgoing_.empty() ? POLLIN : POLLIN | POLLOUT), 0});
      poll_until(watched, changed ? Clock::now() : until);
      std::copy_n(watched.begin(), others.size(), others.begin());
    }
    if (!changed) changed = pump();
    if (broken_ && !changed) throw Lost("The connection broke.");
  }

  /// The master sends keep-alives by itself, but the server's own come on a channel.
  void tend() override { pump(); }
  bool reusable() const override { return !littered_ && !broken_; }
  bool is_openssh() const override { return true; }

 private:
  class Stream final : public Channel {
   public:
    explicit Stream(OpensshSession& session) : session_(session), id_(session.next_id_++) {
      session_.streams_[id_] = this;
      session_.queue(message::kOpen, {sized("session"), wire(id_), wire(kWindowBytes), wire(kPacketBytes)});
    }
    ~Stream() override {
      session_.streams_.erase(id_);
      if (!ending) session_.littered_ = true;
      close();
      session_.flush();
    }

    bool is_open() const { return !their_id_.empty(); }
    Ending early_ending() const override { return status_; }

    void tell(uint8_t type, std::string_view fields = {}, std::string_view data = {}) {
      if (is_open()) session_.queue(type, {their_id_, fields, data});
    }

    void hear(uint8_t type, WireReader fields) {
      switch (type) {
        case message::kOpened:
          their_id_ = fields.bytes(sizeof id_);
          their_window_ = fields.number();
          their_packet_ = std::min(fields.number(), kPacketBytes);
          return;
        case message::kWindow:
          their_window_ += fields.number();
          return;
        case message::kData:
          return take(fields.text(), out);
        case message::kErrorData:
          fields.number();
          return take(fields.text(), err);
        case message::kRequest:
          return answer(fields);
        case message::kFailure:  // Of the request to start.
          return close();
        case message::kNotOpened:
        case message::kClose:
          close();
          ending = status_;
          return;
        default:
          return;
      }
    }

    /// True if some of `unsent` has gone.
    bool speak() {
      if (owed_window_ >= kWindowBytes / 8 && out.size() < kBuffer && err.size() < kBuffer) {
        tell(message::kWindow, wire(std::exchange(owed_window_, 0)));
      }
      size_t sent = 0;
      while (is_open() && session_.outgoing_.size() < kMaxQueuedBytes) {
        const auto piece = std::string_view(unsent).substr(sent, std::min(their_window_, their_packet_));
        if (piece.empty()) break;
        tell(message::kData, length_of(piece), piece);
        their_window_ -= static_cast<uint32_t>(piece.size());
        sent += piece.size();
      }
      unsent.erase(0, sent);
      if (close_input && unsent.empty() && !std::exchange(input_closed_, true)) tell(message::kEnd);
      return sent > 0;
    }

   private:
    void take(std::string_view data, std::string& into) {
      if (data.size() > kWindowBytes - owed_window_) throw Error("The server sent more than it may.");
      owed_window_ += static_cast<uint32_t>(data.size());
      into += data;
    }

    void answer(WireReader request) {
      const std::string_view name = request.text();
      if (request.number<uint8_t>() != 0) tell(message::kFailure);
      if (name == "exit-status") status_ = {request.number<int>()};
      if (name == "exit-signal") status_.signal = request.text();
    }

    void close() {
      tell(message::kClose);
      their_id_.clear();
    }

    OpensshSession& session_;
    const uint32_t id_;
    std::string their_id_;  // As it is sent. Empty unless the channel is open.
    uint32_t their_window_ = 0;
    uint32_t their_packet_ = 0;
    uint32_t owed_window_ = 0;
    Ending status_{kNoExitCode};
    bool input_closed_ = false;
  };

  void queue(uint8_t type, std::initializer_list<std::string_view> fields) {
    constexpr uint8_t kPadding = 0;
    size_t size = sizeof kPadding + sizeof type;
    for (const std::string_view field : fields) size += field.size();
    outgoing_ += cat(wire(static_cast<uint32_t>(size)), wire(kPadding), wire(type));
    for (const std::string_view field : fields) outgoing_ += field;
  }

  /// A broken socket is for receive() to find, after all that came before.
  bool flush() {
    if (outgoing_.empty()) return false;
    const ssize_t sent = send(control_.get(), outgoing_.data(), outgoing_.size(), MSG_NOSIGNAL);
    if (sent > 0) outgoing_.erase(0, sent);
    return sent > 0;
  }

  bool receive() try {
    if (broken_) return false;
    std::array<char, 131072> buffer;
    const ssize_t got = recv(control_.get(), buffer.data(), buffer.size(), 0);
    broken_ = got == 0 || (got < 0 && errno != EAGAIN);
    if (got <= 0) return false;
    WireReader packets(incoming_.append(buffer.data(), got));
    while (packets.has_text()) dispatch(WireReader(packets.text()));
    incoming_.erase(0, incoming_.size() - packets.rest().size());
    return true;
  } catch (const Error&) {
    broken_ = true;  // The server does not keep to the protocol.
    return false;
  }

  void dispatch(WireReader packet) {
    if (!is_proxy_) {
      is_proxy_ = packet.number() == mux::kIsProxy;
      return;
    }
    packet.number<uint8_t>();  // The padding's length.
    const auto type = packet.number<uint8_t>();
    if (const auto found = streams_.find(packet.number()); found != streams_.end()) found->second->hear(type, packet);
  }

  bool pump() {
    bool changed = receive();
    for (const auto& [id, stream] : streams_) changed = stream->speak() || changed;
    return flush() || changed;
  }

  Master master_;
  Fd control_;
  std::string outgoing_;
  std::string incoming_;
  std::map<uint32_t, Stream*> streams_;
  uint32_t next_id_ = 0;
  const bool forwards_agent_;
  bool is_proxy_ = false;
  bool littered_ = false;
  bool broken_ = false;
};

}  // namespace

std::unique_ptr<Connection> connect_with_openssh(const Endpoint& endpoint, const Deadline& deadline) {
  return std::make_unique<OpensshSession>(endpoint, deadline);
}

}  // namespace toolhost::ssh
