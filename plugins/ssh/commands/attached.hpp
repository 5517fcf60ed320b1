#pragma once

#include "commands/link.hpp"
#include "remote/scripts.hpp"
#include "transport/pool.hpp"

namespace toolhost::ssh {

/// A command whose streams are a channel of a pooled connection. It lasts no longer than that connection.
class Attached {
 public:
  Attached(Pool& pool, Endpoint endpoint, Seat seat, Program program);

  /// Has a shell ready, and starts nothing. Throws Error.
  void open_shell(int cancel_fd);

  const std::string& link_name() const { return link_.name(); }
  Dialect dialect() const { return shell_->dialect(); }

  /// Has a second shell ready to end the command. Throws Error.
  void post_guard(int cancel_fd);
  /// Takes those two steps unless they are done, and runs the command for the link's program. Returns why it did
  /// not start, or what is in doubt about its outcome, or "".
  std::string serve();
  /// Lets the shell go unused.
  void dismiss();

 private:
  std::string converse();
  void relay();
  bool has_outlived_session();
  bool hand_over_to_children();
  void read_input();
  void tell_guard(const std::string& line);
  void order(int signal);
  void relieve_guard();
  /// Or until it has ended. Throws Lost.
  void wait_for_guard(const std::function<bool()>& has_answered);
  void release();

  const std::shared_ptr<Pool> pool_;
  const Endpoint endpoint_;
  const Seat seat_;
  const Program program_;
  Link link_;
  Tree tree_;
  Pool::Lease connection_;
  Pool::Lease guard_connection_;  // Only where the server allows no second session.
  std::optional<Shell> shell_;
  std::unique_ptr<Channel> guard_;
  bool stopped_ = false;
  bool handed_over_ = false;
  Clock::time_point give_up_at_ = Clock::time_point::max();
};

}  // namespace toolhost::ssh
