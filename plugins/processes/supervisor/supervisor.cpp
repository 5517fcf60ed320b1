#include "supervisor/supervisor.hpp"

#include <malloc.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "common/files.hpp"
#include "supervisor/fallback_job.hpp"

namespace toolhost::processes {
namespace {

std::string take_optional_part(Message& message, size_t index) {
  return index < message.parts.size() ? std::move(message.parts[index]) : "";
}

milliseconds grace_in(const Message& message) { return milliseconds(leading_number<uint64_t>(message.parts.at(0))); }

}  // namespace

Supervisor::Supervisor(Fd host_socket, Fd host_process, Fd signals)
    : host_socket_(std::move(host_socket)), host_process_(std::move(host_process)), signals_(std::move(signals)) {}

void Supervisor::run() {
  while (!leaving_ || (command_ && !command_->state().over())) {
    wait_and_dispatch();
    if (command_) publish();
  }
}

void Supervisor::wait_and_dispatch() {
  enum Place : uint8_t { out, err, in, signals, socket, process, listener, first_client };
  std::vector<pollfd> polled(signals, {-1, 0, 0});
  if (command_) std::ranges::copy(command_->streams(), polled.begin());
  for (const Fd* fd : {&signals_, &host_socket_, &host_process_, &listener_}) polled.push_back({fd->get(), POLLIN, 0});
  for (const Client& client : clients_) polled.push_back({client.socket.get(), POLLIN, 0});
  poll(polled.data(), polled.size(), command_ ? poll_timeout(command_->next_deadline()) : -1);
  const auto ready = [&](size_t place) { return polled[place].revents != 0; };

  if (command_) command_->transfer({polled[out], polled[err], polled[in]});
  if (ready(signals)) hear_signals();
  if (ready(socket)) {
    hear_host();
  } else if (ready(process)) {
    host_process_ = Fd();
    lose_host();
    if (!(release_ && release_->keep) && !must_finish_command()) stop(kGrace);
  }
  for (size_t i = 0; i < clients_.size(); ++i) {
    if (ready(first_client + i)) hear_client(clients_[i]);
  }
  std::erase_if(clients_, [](const Client& client) { return !client.socket; });
  if (ready(listener)) clients_.push_back({Fd(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC))});
  if (command_) command_->advance();
}

void Supervisor::hear_signals() {
  signalfd_siginfo signal{};
  if (read(signals_.get(), &signal, sizeof signal) <= 0) return;
  if (signal.ssi_signo != SIGCHLD) {
    leaving_ = true;
    stop(kGrace);
  } else if (command_) {
    command_->reap();
  }
}

void Supervisor::hear_host() {
  std::optional<Message> message = receive_message(host_socket_.get());
  if (!message) {
    lose_host();
  } else if (message->kind == Kind::launch) {
    launch(std::move(*message));
  } else if (message->kind == Kind::record && recording_.folder.empty()) {
    fallback_job_json_ = take_optional_part(*message, 1);
    record(message->first<Recording>());
  } else if (message->kind == Kind::release) {
    release_ = message->first<Release>();
    leaving_ = true;
    if (command_) publish();
    send_message(host_socket_.get(), Kind::done);
  } else if (message->kind == Kind::report_now) {
    report();
  } else if (message->kind == Kind::stop) {
    stop(grace_in(*message));
  }
}

void Supervisor::launch(Message message) {
  captures_ = {};
  reported_ = overflow_told_ = false;
  fallback_job_json_ = take_optional_part(message, 2);
  try {
    command_.emplace(message.first<Launch>(), std::move(message.parts.at(1)), captures_);
  } catch (const Error& error) {
    send_message(host_socket_.get(), Kind::failed, {error.what()});
    leaving_ = true;
  }
}

void Supervisor::record(const Recording& recording) {
  if (!command_) return;
  recording_ = recording;
  const bool has_folder = !recording.folder.empty();
  if (has_folder) listener_ = listen_in(recording.folder);
  if (has_folder && !listener_) {
    // A job that nobody could stop must not run.
    send_message(host_socket_.get(), Kind::failed, {system_failure("Cannot make the job's socket").what()});
    fallback_job_json_.clear();
    lose_host();
  }
  for (size_t stream = 0; stream < kStreams.size(); ++stream) {
    std::optional<LogWriter> log;
    if (has_folder) log.emplace(recording.folder, kStreams[stream], recording.job_bytes / 2, recording.total_bytes);
    captures_[stream].settle(std::move(log));
  }
}

void Supervisor::lose_host() {
  host_socket_ = Fd();
  leaving_ = true;
  if (!release_ && must_finish_command()) create_fallback_job();
  for (Capture& capture : captures_) capture.forget();
  malloc_trim(0);
  if (!release_) stop(kGrace);
}

bool Supervisor::must_finish_command() const {
  if (fallback_job_json_.empty() || !command_) return false;
  const State state = command_->state();
  return state.status == Status::running && !state.exit_code;
}

void Supervisor::create_fallback_job() {
  try {
    const auto job = from_json<FallbackJob>(JsonDocument(std::exchange(fallback_job_json_, {})).root());
    write_fallback_files(job);
    if (recording_.folder.empty()) record(job.recording);
    if (listener_) release_ = Release{.keep = true};
  } catch (const Error&) {
    return;  // The command is not released, so lose_host() stops it: no toolhost could list or stop it later.
  }
}

void Supervisor::stop(milliseconds grace) {
  if (command_) command_->stop(grace);
}

void Supervisor::hear_client(Client& client) {
  const std::optional<Message> message = receive_message(client.socket.get());
  if (!message) {
    client.socket = Fd();
    return;
  }
  try {
    if (message->kind == Kind::stop) command_->stop(grace_in(*message));
    if (message->kind == Kind::input) command_->send(message->first<Input>(), message->parts.at(1));
    client.asked = message->kind;
    send_message(client.socket.get(), Kind::done);
  } catch (const Error& error) {
    send_message(client.socket.get(), Kind::failed, {error.what()});
  }
}

void Supervisor::publish() {
  if (!recording_.folder.empty() && command_) {
    State state = command_->state();
    state.restarts += recording_.restarts;
    const uint64_t bytes = captures_[0].size() + captures_[1].size();
    if (state != published_) write_state(recording_.folder, state);
    for (const Client& client : clients_) {
      const bool news = (client.asked == Kind::watch_state && state != published_) ||
                        (client.asked == Kind::watch_output && (state != published_ || bytes != published_bytes_));
      if (news) send(client.socket.get(), "!", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
    published_ = state;
    published_bytes_ = bytes;
  }
  if (command_ && command_->settled()) {
    report();
  } else if (std::ranges::any_of(captures_, &Capture::overflows) && !std::exchange(overflow_told_, true)) {
    send_message(host_socket_.get(), Kind::overflow);
  }
}

void Supervisor::report() {
  if (!command_ || std::exchange(reported_, true)) return;
  const auto& [out, err] = captures_;
  send_message(host_socket_.get(), Kind::report,
               {to_json(command_->state()).str(), cat(out.size()), out.head(), out.tail(), cat(err.size()), err.head(),
                err.tail()});
}

}  // namespace toolhost::processes
