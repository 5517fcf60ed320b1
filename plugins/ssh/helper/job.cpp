#include "helper/job.hpp"

#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <toolhost/numbers.hpp>

#include "transport/system.hpp"

namespace toolhost::ssh {
namespace {

constexpr Clock::duration kRenewal = 5s;
constexpr auto kSilenceBeforeLost = 20s;
constexpr Clock::duration kLongestPause = 5s;
constexpr Clock::duration kTurnOfOtherConnections = 100ms;

void remark(std::string_view text) { write_all(STDERR_FILENO, cat("[toolhost: ", text, "]\n")); }

std::string terminal_size() {
  winsize size{};
  ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
  return cat("rows ", size.ws_row, " cols ", size.ws_col);
}

Fd catch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGHUP, SIGINT, SIGWINCH, SIGPIPE}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

}  // namespace

Job::Job(JobOrder order) : order_(std::move(order)), signals_(catch_signals()) {
  // Echo, line editing and control keys are for the terminal on the machine.
  if (termios mode{}; order_.terminal && tcgetattr(STDIN_FILENO, &mode) == 0) {
    cfmakeraw(&mode);
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }
}

Deadline Job::deadline() const { return Deadline::in(std::chrono::seconds(order_.endpoint.connect_seconds)); }

void Job::log_in() {
  connections_.push_back(connect(order_.endpoint, -1, prefers_openssh_));
  prefers_openssh_ = connections_.back()->is_openssh();
}

void Job::open(std::optional<Shell>& shell, const std::string& directory) {
  if (connections_.empty()) log_in();
  try {
    shell.emplace(*connections_.back(), "linux", deadline());
  } catch (const Failure&) {
    log_in();  // A job takes up to four sessions, and MaxSessions may be lower.
    shell.emplace(*connections_.back(), "linux", deadline());
  }
  shell->take({order_.seat.user, order_.seat.sudo_password, directory}, deadline());
}

int Job::run() {
  start();
  std::string reported;
  for (Clock::duration pause = 100ms;; pause = std::min(pause * 2, kLongestPause)) {
    try {
      attach();
      reported.clear();
      pause = 100ms;
      follow();
      break;
    } catch (const Lost&) {
      // Most likely the next connection works, and the job's log need not hear of it.
    } catch (const Failure& failure) {
      if (std::exchange(reported, failure.what()) != failure.what()) {
        remark(cat("Cannot reach the job, and trying again. ", reported));
      }
    }
    detach();
    pause_before_retry(pause);
  }
  try {
    tell(JobScripts::clean_up());
    output_->channel().close_input = true;
    control_->finish(Deadline::in(1s));
  } catch (const Lost&) {
    // The outcome is known, and only a folder is left.
  }
  if (!exit_code_) {
    throw Error(
        "The job is gone, and its outcome is unknown. Its lease lapsed, it was killed, or the machine restarted.");
  }
  return *exit_code_;
}

void Job::start() {
  std::optional<Shell> runner;
  open(runner, order_.seat.directory);
  scripts_.emplace(order_, Tree{random_hex(16), runner->leader()}, runner->pid());
  open(control_);
  hear_signal();
  if (stopping_) throw Error("The job was stopped before it started.");
  control_->prepare(scripts_->make_folder(), "Cannot make the job's folder in /tmp.", deadline());
  control_->run(scripts_->control());
  runner->run(scripts_->run(terminal_size()));
  try {
    const Channel& channel = runner->channel();
    runner->connection().wait_until(deadline(), [&] { return !channel.out.empty() || channel.ending; });
  } catch (const Lost&) {
    // It is never sent twice. The next connection finds out whether it runs.
  }
}

void Job::attach() {
  if (!control_) {
    open(control_);
    control_->run(scripts_->control());
  }
  if (stopping_) tell(JobScripts::stop());
  open(output_);
  output_->run(scripts_->follow(received_));
  input_closed_ = false;
  heard_at_ = Clock::now();
}

void Job::detach() {
  input_.reset();
  input_offset_.reset();
  output_.reset();
  control_.reset();
  connections_.clear();
}

void Job::pause_before_retry(Clock::duration time) {
  const bool was_stopping = stopping_;
  wait_readable({signals_.get()}, std::chrono::ceil<std::chrono::milliseconds>(time));
  hear_signal();
  if (stopping_ && !was_stopping) {
    remark(order_.lease_seconds > 0 ? "Not connected. If this stop does not get through, the job's lease ends it."
                                    : "Not connected. If this stop does not get through, the job goes on running.");
  }
}

void Job::follow() {
  const Clock::duration lease = std::chrono::seconds(order_.lease_seconds);
  const Clock::duration interval = lease > 0s ? std::min(kRenewal, lease / 6) : kRenewal;
  Clock::time_point renew_at = Clock::now();
  while (!exit_code_ || received_[0] < total_[0] || received_[1] < total_[1]) {
    if (Clock::now() >= renew_at) {
      tell(scripts_->renew(received_));
      renew_at = Clock::now() + interval;
    }
    const bool has_capacity = !input_ || (input_offset_ && input_->channel().unsent.size() < Channel::kBuffer);
    const bool wants_input = !input_ended_ && has_capacity;
    std::array<pollfd, 2> watched{{{signals_.get(), POLLIN, 0}, {wants_input ? STDIN_FILENO : -1, POLLIN, 0}}};
    // Opening a channel can take in news for the others, which is then waiting already.
    const bool has_news = contains(control_->channel().out, "\n") || !output_->channel().out.empty();
    wait(watched, has_news ? Clock::now() : renew_at);
    hear_signal();
    copy_output();
    if (!hear_control()) return;
    if (control_->channel().ending || output_->channel().ending || Clock::now() - heard_at_ > kSilenceBeforeLost) {
      throw Lost("The connection broke.");
    }
    if (watched[1].revents != 0) read_input();
    send_input();
    if (input_delivered_ && !std::exchange(input_closed_, true)) tell(JobScripts::close_input());
  }
}

void Job::wait(std::span<pollfd> others, Clock::time_point until) {
  Connection& busiest = output_->connection();
  for (const std::unique_ptr<Connection>& connection : connections_) {
    if (connection.get() == &busiest) continue;
    connection->wait({}, Clock::now());
    until = std::min(until, Clock::now() + kTurnOfOtherConnections);
  }
  busiest.wait(others, until);
}

void Job::copy_output() {
  Channel& channel = output_->channel();
  const std::array<std::string*, 2> streams{&channel.out, &channel.err};
  for (size_t stream = 0; stream < streams.size(); ++stream) {
    if (streams[stream]->empty()) continue;
    write_all(stream == 0 ? STDOUT_FILENO : STDERR_FILENO, *streams[stream]);
    received_[stream] += streams[stream]->size();
    streams[stream]->clear();
    heard_at_ = Clock::now();
  }
}

void Job::read_input() {
  std::array<char, 65536> buffer;
  const ssize_t read_bytes = read(STDIN_FILENO, buffer.data(), buffer.size());
  if (read_bytes > 0) input_buffer_.append({buffer.data(), static_cast<size_t>(read_bytes)});
  input_ended_ = read_bytes <= 0;
  if (input_ended_ && input_buffer_.get_end_offset() == 0) input_delivered_ = true;
}

void Job::send_input() {
  if (input_delivered_ || input_buffer_.get_end_offset() == 0) return;
  if (!input_) {
    open(input_);
    input_->run(scripts_->feed());
  }
  Channel& channel = input_->channel();
  if (channel.ending) {
    if (!channel.close_input) throw Lost("The input session was closed.");
    input_delivered_ = true;
    return;
  }
  if (!input_offset_) {
    if (!channel.out.contains('\n')) return;
    input_offset_ = leading_number<uint64_t>(channel.out);
    if (const uint64_t begin = input_buffer_.get_begin_offset(); *input_offset_ < begin) {
      remark(cat(begin - *input_offset_, " bytes of input were lost with the connection."));
    }
  }
  channel.unsent += input_buffer_.get_bytes_from(*input_offset_);
  input_offset_ = input_buffer_.get_end_offset();
  channel.close_input = input_ended_;
}

bool Job::hear_control() {
  std::string& heard = control_->channel().out;
  const size_t whole = heard.rfind('\n') + 1;
  const std::vector<std::string> lines = split(std::string_view(heard).substr(0, whole), "\n");
  heard.erase(0, whole);
  for (const std::string& line : lines) {
    heard_at_ = Clock::now();
    if (line == "gone") return false;
    if (const std::vector<std::string> words = split(line, " "); words.size() == 4 && words[0] == "exit") {
      exit_code_ = std::stoi(words[1]);
      total_ = {std::stoull(words[2]), std::stoull(words[3])};
    }
  }
  return true;
}

void Job::hear_signal() {
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number == SIGTERM || number == SIGHUP) stopping_ = true;
    if (!output_) continue;
    if (number == SIGTERM || number == SIGHUP) tell(JobScripts::stop());
    if (number == SIGINT) tell(JobScripts::interrupt());
    if (number == SIGWINCH) tell(JobScripts::resize(terminal_size()));
  }
}

void Job::tell(const std::string& line) { control_->channel().unsent += line + '\n'; }

}  // namespace toolhost::ssh
