#pragma once

#include <poll.h>

#include <array>
#include <optional>
#include <string>

#include "common/protocol.hpp"
#include "common/state.hpp"
#include "supervisor/capture.hpp"
#include "supervisor/child.hpp"
#include "supervisor/concealer.hpp"

namespace toolhost::processes {

using Captures = std::array<Capture, 2>;

/// A command's life: its streams, its time limit, its restarts and the end of its tree.
class Command {
 public:
  /// Starts it. Throws Error.
  Command(Launch launch, std::string input, Captures& captures);

  /// What to poll: stdout, stderr and stdin. Hand the result to transfer().
  std::array<pollfd, 3> streams() const;
  void transfer(const std::array<pollfd, 3>& polled);
  /// Call on SIGCHLD.
  void reap();
  /// When advance() next has something to do.
  Clock::time_point next_deadline() const;
  void advance();

  /// TERM now and KILL after `grace`, to the whole tree, with no restart.
  void stop(milliseconds grace);
  /// Throws Error if the command cannot take it.
  void send(const Input& input, std::string_view bytes);

  State state() const;
  /// Whether a caller who waits for the command should be answered, though processes may be left.
  bool settled() const { return state_.over() || settled_; }

 private:
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  void start();
  void restart();
  size_t read_output(size_t stream);
  void close_output(size_t stream);
  void write_input();
  void command_ended(int wait_status);
  void tree_ended();
  void end_tree(milliseconds grace);
  void signal_tree(std::initializer_list<int> signals) const;
  void signal_adopted(int signal);
  bool should_restart() const;

  Launch launch_;
  Captures& captures_;
  std::array<Concealer, 2> concealers_;
  Child child_;
  State state_;
  std::string input_;
  size_t input_sent_ = 0;
  bool close_input_ = false;
  bool stop_asked_ = false;
  bool settled_ = false;
  bool sudo_refused_ = false;
  std::array<bool, 2> pipe_widened_{};
  int quick_restarts_ = 0;
  milliseconds kill_interval_{};
  Clock::time_point started_at_;
  Clock::time_point time_out_at_ = kNever, kill_at_ = kNever, settle_at_ = kNever, restart_at_ = kNever;
};

}  // namespace toolhost::processes
