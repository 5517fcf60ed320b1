#include "commands/attached.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "transport/system.hpp"

namespace toolhost::ssh {
namespace {

/// It must fit in one packet.
constexpr size_t kMaxSequelBytes = 16384;
constexpr Clock::duration kFirstProbe = 200ms;
constexpr Clock::duration kSlowestProbe = 2s;
constexpr Clock::time_point kNever = Clock::time_point::max();
constexpr auto kWaitForLink = 20s;
constexpr auto kWaitForGuard = 5s;
constexpr auto kWaitAfterKill = 2s;
/// No server takes a session for idle sooner, so a quick command is spared the question.
constexpr auto kShortestIdleLimit = 2s;

/// Whether the login shell, if it is bash, can run the program itself.
bool suits_sequel(const Program& program) {
  // A bash that runs already refuses these variables, or has passed the point where they count.
  const auto is_for_a_new_bash = [](const auto& variable) {
    const std::string& name = variable.first;
    return name.starts_with("BASH") || name == "SHELLOPTS" || name == "UID" || name == "EUID" || name == "PPID";
  };
  return program.command.size() <= kMaxSequelBytes && std::ranges::none_of(program.env, is_for_a_new_bash);
}

void write_some(Fd& stream, std::string& bytes) {
  if (bytes.empty()) return;
  const ssize_t written = write(stream.get(), bytes.data(), bytes.size());
  if (written >= 0 || errno != EAGAIN) bytes.erase(0, written >= 0 ? written : bytes.size());
}

}  // namespace

Attached::Attached(Pool& pool, Endpoint endpoint, Seat seat, Program program)
    : pool_(pool.shared_from_this()),
      endpoint_(std::move(endpoint)),
      seat_(std::move(seat)),
      program_(std::move(program)) {}

void Attached::open_shell(int cancel_fd) {
  connection_ = pool_->lease(endpoint_, cancel_fd, [&](Connection& connection, const Deadline& deadline) {
    const bool is_plain = seat_.user.empty() && suits_sequel(program_);
    shell_.emplace(connection, endpoint_.os, deadline, is_plain ? program_.command : "");
  });
  shell_->take(seat_, Deadline::in(std::chrono::seconds(endpoint_.connect_seconds), cancel_fd));
}

void Attached::post_guard(int cancel_fd) {
  // Only a guard of the same user can signal the command, and none of another user's is left waiting.
  if (seat_.user.empty() && connection_->guard && !connection_->guard->ending) {
    guard_ = std::move(connection_->guard);
    return;
  }
  const Deadline deadline = Deadline::in(std::chrono::seconds(endpoint_.connect_seconds), cancel_fd);
  std::optional<Shell> shell;
  const auto open = [&](Connection& connection, const Deadline& until) {
    shell.emplace(connection, dialect() == Dialect::posix ? "linux" : "windows", until);
  };
  try {
    if (connection_->allows_second_session) open(*connection_, deadline);
  } catch (const Failure&) {
    connection_->allows_second_session = false;
  }
  if (!shell) guard_connection_ = pool_->lease(endpoint_, cancel_fd, open);
  shell->take({seat_.user, seat_.sudo_password}, deadline);
  shell->run(guard_script(dialect()));
  guard_ = std::move(*shell).release();
}

void Attached::dismiss() {
  try {
    shell_->finish(Deadline::in(kWaitForGuard));
  } catch (const Lost&) {
    // The pool drops the connection.
  }
}

std::string Attached::serve() {
  std::string refusal;
  try {
    if (!shell_) open_shell(-1);
    if (!guard_) post_guard(-1);
  } catch (const Error& error) {
    refusal = error.what();
  }
  if (!link_.accept(kWaitForLink)) return refusal;
  const bool was_stopped = wait_readable({link_.fd()}, 0ms) >= 0;
  if (refusal.empty() && !was_stopped) return converse();
  release();
  if (!refusal.empty()) link_.remark(refusal);
  link_.end({255, refusal.empty() ? "TERM" : ""});
  return refusal;
}

std::string Attached::converse() {
  tree_ = {random_hex(16), shell_->leader()};
  guard_->out.clear();
  tell_guard(cat("WATCH ", tree_.leader, ' ', tree_.id, ' ', shell_->pid()));
  shell_->run(shell_->has_sequel() ? exports(program_, tree_) : command_script(dialect(), program_, tree_));
  Channel& channel = shell_->channel();
  std::string doubt;
  try {
    const Clock::time_point began = Clock::now();
    relay();
    if (Clock::now() - began >= kShortestIdleLimit && has_outlived_session()) {
      doubt =
          "The server closed the session while the command ran, so it was stopped and its outcome is unknown. "
          "sshd's ChannelTimeout does that to a quiet command: start such a one with run.";
      channel.ending = Ending{255};
      order(SIGTERM);
    }
    relieve_guard();
    if (!channel.ending) {
      doubt = "The command could not be stopped, so it may still be running there.";
    }
  } catch (const Lost&) {
    if (!channel.ending) {
      doubt =
          "The connection was lost after the command was sent, so its outcome is unknown. It was not sent "
          "again: find out what it did before you repeat it.";
    }
  }
  write_all(link_.streams[1].get(), channel.out);
  write_all(link_.streams[2].get(), channel.err);
  if (!doubt.empty()) link_.remark(doubt);
  Ending ending = channel.ending.value_or(Ending{255});
  // Windows has no signals.
  if (stopped_ && doubt.empty() && dialect() == Dialect::powershell) ending.signal = "TERM";
  release();  // First, so that the caller's next command finds the connection in the pool.
  link_.end(ending);
  return doubt;
}

void Attached::relay() {
  Channel& channel = shell_->channel();
  auto& [input, out, err] = link_.streams;
  Clock::duration pause = kFirstProbe;
  Clock::time_point probe_at = dialect() == Dialect::posix ? Clock::now() + pause : kNever;
  read_input();
  while (!channel.ending && Clock::now() < give_up_at_) {
    std::array<pollfd, 4> watched{{{link_.fd(), POLLIN, 0},
                                   {channel.unsent.size() < Channel::kBuffer ? input.get() : -1, POLLIN, 0},
                                   {channel.out.empty() ? -1 : out.get(), POLLOUT, 0},
                                   {channel.err.empty() ? -1 : err.get(), POLLOUT, 0}}};
    connection_->wait(watched, std::min(give_up_at_, probe_at));
    write_some(out, channel.out);
    write_some(err, channel.err);
    if (channel.ending) break;
    if (watched[0].revents != 0) order(link_.signal());
    if (watched[1].revents != 0) read_input();
    if (Clock::now() < probe_at) continue;
    pause = std::min(pause * 3 / 2, kSlowestProbe);
    handed_over_ = hand_over_to_children();
    probe_at = handed_over_ ? kNever : Clock::now() + pause;
  }
}

/// Such a session has no exit status, which libssh2 cannot tell from a status of 0.
bool Attached::has_outlived_session() {
  if (stopped_ || handed_over_ || dialect() != Dialect::posix) return false;
  tell_guard("CHECK");
  const auto says = [&](std::string_view answer) { return contains(guard_->out, answer); };
  wait_for_guard([&] { return says("running") || says("ended"); });
  return says("running");
}

/// After `server &`, the command has ended although its channel has not. A probe is answered by the next one's
/// time, and by then sshd has sent the exit status too.
bool Attached::hand_over_to_children() {
  const Channel& channel = shell_->channel();
  if (stopped_ || !contains(guard_->out, tree_.id) || !channel.out.empty() || !channel.err.empty()) {
    tell_guard("PROBE");
    return false;
  }
  link_.end_leaving_child(channel.early_ending());
  return true;
}

void Attached::read_input() {
  std::array<char, 65536> buffer;
  const ssize_t got = read(link_.streams[0].get(), buffer.data(), buffer.size());
  if (got > 0) shell_->channel().unsent.append(buffer.data(), got);
  if (got > 0 || (got < 0 && errno == EAGAIN)) return;
  link_.streams[0] = Fd();
  shell_->channel().close_input = true;
}

void Attached::tell_guard(const std::string& line) {
  guard_->unsent += line + '\n';
  if (guard_connection_) guard_connection_->wait({}, Clock::now());
}

void Attached::order(int signal) {
  stopped_ = true;
  if (signal == SIGKILL) give_up_at_ = Clock::now() + kWaitAfterKill;
  tell_guard(signal == SIGKILL ? "KILL" : "TERM");
}

void Attached::relieve_guard() {
  if (!stopped_) tell_guard("DONE");
  if (!stopped_ && !guard_connection_ && seat_.user.empty()) {
    connection_->guard = std::move(guard_);
    connection_->wait({}, Clock::now());
    return;
  }
  // After a stop, it sees to whatever is left of the tree.
  guard_->close_input = true;
  wait_for_guard([] { return false; });
}

void Attached::wait_for_guard(const std::function<bool()>& has_answered) {
  (guard_connection_ ? guard_connection_ : connection_)->wait_until(Deadline::in(kWaitForGuard), [&] {
    return guard_->ending || has_answered();
  });
}

void Attached::release() {
  guard_.reset();
  shell_.reset();
  guard_connection_.reset();
  connection_.reset();
}

}  // namespace toolhost::ssh
