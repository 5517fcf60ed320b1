#pragma once

#include <libssh2.h>

#include "transport/connection.hpp"

namespace toolhost::ssh {

class Libssh2Session final : public Connection {
 public:
  explicit Libssh2Session(Fd socket);
  ~Libssh2Session() override;

  std::unique_ptr<Channel> open(Start start, const std::string& what, const Deadline& deadline) override;
  void wait(std::span<pollfd> others, Clock::time_point until) override;
  void look_ahead() override;
  void tend() override;
  bool reusable() const override { return !broken_ && !littered_; }
  bool is_openssh() const override { return false; }

  LIBSSH2_SESSION* handle() const { return session_; }

  /// Repeats a call into libssh2 for as long as it would block, and returns its status.
  template <class Function>
  int finish(const Deadline& deadline, Function function) {
    while (true) {
      heard_ = false;
      const int status = function();
      if (status != LIBSSH2_ERROR_EAGAIN) return status;
      pollfd cancel{deadline.cancel_fd, POLLIN, 0};
      if (!heard_) sleep({&cancel, 1}, deadline.at);
      if (cancel.revents != 0 || Clock::now() >= deadline.at) give_up(deadline);
    }
  }
  /// The status of a call that returns a pointer.
  int status_of(const void* result) const { return result != nullptr ? 0 : libssh2_session_last_errno(session_); }

 private:
  class Stream;

  static Libssh2Session& of(void** abstract) { return *static_cast<Libssh2Session*>(*abstract); }
  static ssize_t queue(libssh2_socket_t socket, const void* bytes, size_t size, int flags, void** abstract);
  static ssize_t receive(libssh2_socket_t socket, void* bytes, size_t size, int flags, void** abstract);
  void flush();
  bool pump();
  void sleep(std::span<pollfd> others, Clock::time_point until);
  void keep_alive();
  void give_up(const Deadline& deadline);

  Fd socket_;
  LIBSSH2_SESSION* session_;
  std::vector<Stream*> streams_;
  std::string outgoing_;
  bool heard_ = false;
  bool asked_ahead_ = false;
  bool broken_ = false;
  bool littered_ = false;
  Clock::time_point heard_at_ = Clock::now();
  std::optional<Clock::time_point> asked_at_;
};

}  // namespace toolhost::ssh
