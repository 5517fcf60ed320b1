#include "supervisor/command.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "common/linux_processes.hpp"

namespace toolhost::processes {
namespace {

/// Time for stragglers, such as the tee in `> >(tee log)`, before they count as left running.
constexpr milliseconds kLinger{200};
constexpr milliseconds kFirstBackOff{250};
constexpr milliseconds kLongestBackOff{30000};
/// A run this long starts the back-off afresh.
constexpr milliseconds kHealthyRun{30000};
constexpr size_t kMaxUnreadInput = size_t{1} << 20U;
constexpr size_t kUsualPipeBytes = 65536;
constexpr size_t kWidePipeBytes = size_t{1} << 20U;

milliseconds since(Clock::time_point start) { return std::chrono::duration_cast<milliseconds>(Clock::now() - start); }

/// While a terminal gathers input line by line, Linux drops the end of a long one without a word.
void check_line_lengths(const Fd& terminal, std::string_view bytes) {
  constexpr size_t kLongestLine = 4095;
  termios mode{};
  if (tcgetattr(terminal.get(), &mode) != 0 || (mode.c_lflag & ICANON) == 0) return;
  size_t length = 0;
  for (const char byte : bytes) {
    length = byte == '\n' || byte == '\r' || byte == CEOF ? 0 : length + 1;
    if (length > kLongestLine) {
      throw Error(cat("its terminal takes lines of up to ", kLongestLine,
                      " bytes, so nothing was typed. Send shorter lines, or run it without pty."));
    }
  }
}

}  // namespace

Command::Command(Launch launch, std::string input, Captures& captures)
    : launch_(std::move(launch)), captures_(captures), input_(std::move(input)) {
  for (Capture& capture : captures_) capture.hold(launch_.capture_bytes);
  concealers_.fill(Concealer(launch_.secrets));
  start();
}

void Command::start() {
  started_at_ = Clock::now();
  child_ = start_child(launch_, launch_.open_input || !input_.empty());
  state_ = {.status = Status::running, .pid = child_.pid, .started_ms = unix_time_ms(), .restarts = state_.restarts};
  close_input_ = !launch_.open_input;
  pipe_widened_ = {};
  settled_ = false;
  if (launch_.timeout_ms) time_out_at_ = started_at_ + milliseconds(*launch_.timeout_ms);
}

void Command::restart() {
  ++state_.restarts;
  try {
    start();
  } catch (const Error& error) {
    captures_[1].add(cat("[toolhost: ", error.what(), "]\n"));
    state_.status = Status::errored;
  }
}

std::array<pollfd, 3> Command::streams() const {
  const auto output = [&](size_t stream) {
    return pollfd{captures_[stream].overflows() ? -1 : child_.outputs[stream].get(), POLLIN, 0};
  };
  return {output(0), output(1), pollfd{input_.empty() ? -1 : child_.input.get(), POLLOUT, 0}};
}

void Command::transfer(const std::array<pollfd, 3>& polled) {
  if (polled[0].revents != 0) read_output(0);
  if (polled[1].revents != 0) read_output(1);
  if (polled[2].revents != 0) write_input();
}

size_t Command::read_output(size_t stream) {
  static std::array<char, 4 * kUsualPipeBytes> buffer;
  Fd& pipe = child_.outputs[stream];
  if (!pipe) return 0;
  const ssize_t got = read(pipe.get(), buffer.data(), buffer.size());
  if (got <= 0) {
    if (got == 0 || errno != EAGAIN) close_output(stream);
    return 0;
  }
  const auto size = static_cast<size_t>(got);
  // Pipe memory is rationed per user, so only a command that fills its pipe gets a wider one.
  if (size >= kUsualPipeBytes && !std::exchange(pipe_widened_[stream], true)) {
    fcntl(pipe.get(), F_SETPIPE_SZ, kWidePipeBytes);
  }
  const std::string_view bytes(buffer.data(), size);
  Concealer& concealer = concealers_[stream];
  captures_[stream].add(concealer.has_secrets() ? concealer.add(bytes) : bytes);
  return size;
}

void Command::close_output(size_t stream) {
  child_.outputs[stream] = Fd();
  if (const std::string rest = concealers_[stream].finish(); !rest.empty()) captures_[stream].add(rest);
}

void Command::write_input() {
  const ssize_t written = write(child_.input.get(), input_.data() + input_sent_, input_.size() - input_sent_);
  if (written < 0 && errno == EAGAIN) return;
  input_sent_ = written < 0 ? input_.size() : input_sent_ + written;
  if (input_sent_ < input_.size()) return;
  std::string().swap(input_);
  input_sent_ = 0;
  if (written < 0 || close_input_) child_.input = Fd();
}

void Command::send(const Input& input, std::string_view bytes) {
  if (state_.status != Status::running) throw Error(cat("it is ", name_of(state_.status), "."));
  if (!bytes.empty() && (!child_.input || close_input_)) {
    throw Error("its input is closed. Start it with run to send it input.");
  }
  if (!bytes.empty() && input_.size() - input_sent_ > kMaxUnreadInput)
    throw Error("it has not read the input that it already has.");
  check_line_lengths(child_.terminal, bytes);
  if (input.rows || input.columns) {
    winsize size{};
    if (ioctl(child_.terminal.get(), TIOCGWINSZ, &size) != 0) throw Error("it has no terminal to resize.");
    size.ws_row = input.rows.value_or(size.ws_row);
    size.ws_col = input.columns.value_or(size.ws_col);
    ioctl(child_.terminal.get(), TIOCSWINSZ, &size);
  }
  input_.erase(0, std::exchange(input_sent_, 0));
  input_ += bytes;
  close_input_ = close_input_ || input.close;
  if (child_.input) write_input();
  if (input.interrupt && state_.pid != 0) kill(-state_.pid, SIGINT);
}

void Command::reap() {
  int wait_status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &wait_status, WNOHANG | __WALL)) > 0) {
    if (ended == state_.pid) command_ended(wait_status);
  }
  if (state_.over() || restart_at_ != kNever) return;
  const bool policy_applies = launch_.restart != Restart::never && state_.exit_code.value_or(0) != 0;
  if (ended < 0) {
    tree_ended();
  } else if ((policy_applies || should_restart()) && kill_at_ == kNever) {
    end_tree(kGrace);  // What the last run left would hold the next one's ports and files.
  }
}

void Command::command_ended(int wait_status) {
  state_.pid = 0;
  state_.duration_ms = since(started_at_).count();
  state_.exit_code = WEXITSTATUS(wait_status);
  if (WIFSIGNALED(wait_status)) {
    const int signal = WTERMSIG(wait_status);
    const char* name = sigabbrev_np(signal);
    state_.exit_code = 128 + signal;
    state_.signal = name != nullptr ? cat("SIG", name) : cat("SIG", signal);
  }
  time_out_at_ = kNever;
  if (kill_at_ == kNever) {
    settle_at_ = Clock::now() + kLinger;
  } else {
    signal_adopted(SIGTERM);  // sudo passes TERM to its command, but not to that command's children.
  }
  if (since(started_at_) >= kHealthyRun) quick_restarts_ = 0;
}

bool Command::should_restart() const {
  if (stop_asked_ || !state_.exit_code || quick_restarts_ >= launch_.max_restarts) return false;
  return launch_.restart == Restart::always || (launch_.restart == Restart::on_failure && state_.exit_code != 0);
}

void Command::tree_ended() {
  for (size_t stream = 0; stream < captures_.size(); ++stream) {
    // Bounded, as a process outside the tree may have been handed the pipe.
    for (size_t drained = 0, got = 1; got > 0 && drained <= kWidePipeBytes; drained += got) got = read_output(stream);
    close_output(stream);
  }
  child_ = {};
  input_.clear();
  input_sent_ = 0;
  kill_at_ = settle_at_ = kNever;
  if (should_restart()) {
    state_.status = Status::restarting;
    restart_at_ = Clock::now() + std::min(kFirstBackOff * (1 << std::min(quick_restarts_++, 10)), kLongestBackOff);
  } else {
    const bool well = !state_.timed_out && (stop_asked_ || state_.exit_code == 0);
    state_.status = well ? Status::stopped : Status::errored;
  }
}

void Command::stop(milliseconds grace) {
  if (state_.over()) return;
  stop_asked_ = true;
  if (std::exchange(restart_at_, kNever) != kNever) {
    state_.status = Status::stopped;
  } else {
    end_tree(grace);
  }
}

void Command::end_tree(milliseconds grace) {
  // A suspended process acts on TERM only once it is continued.
  if (kill_at_ == kNever) signal_tree({SIGTERM, SIGCONT});
  state_.status = Status::stopping;
  time_out_at_ = kNever;
  kill_interval_ = milliseconds(10);
  kill_at_ = std::min(kill_at_, Clock::now() + grace);
  settle_at_ = kill_at_ + kKillPatience;
}

void Command::signal_tree(std::initializer_list<int> signals) const {
  const std::vector<Process> tree = descendants(getpid());
  for (const int signal : signals) {
    // Until we reap the leader, the group's id is ours, and no fork slips past a signal to the group.
    if (state_.pid != 0) kill(-state_.pid, signal);
    for (const Process& process : tree) {
      if (process.group != state_.pid) send_signal(process, signal);
    }
  }
}

void Command::signal_adopted(int signal) {
  // Each refusal is an incident in sudo's log, so one is enough.
  if (!launch_.user.empty() && !sudo_refused_) sudo_refused_ = !signal_through_sudo(launch_, signal);
}

Clock::time_point Command::next_deadline() const { return std::min({time_out_at_, kill_at_, settle_at_, restart_at_}); }

void Command::advance() {
  const Clock::time_point now = Clock::now();
  const auto due = [&](Clock::time_point& deadline) {
    if (deadline > now) return false;
    deadline = kNever;
    return true;
  };
  if (due(time_out_at_)) {
    state_.timed_out = true;
    stop(kGrace);
  }
  if (due(kill_at_)) {
    // Again and again, for whatever was forked in the meantime.
    signal_tree({SIGKILL});
    signal_adopted(SIGKILL);
    kill_interval_ = std::min(kill_interval_ * 2, kLongestBackOff);
    kill_at_ = now + kill_interval_;
  }
  if (due(settle_at_)) settled_ = true;
  if (due(restart_at_)) restart();
}

State Command::state() const {
  State state = state_;
  state.output_lost = captures_[0].lost_any() || captures_[1].lost_any();
  return state;
}

}  // namespace toolhost::processes
