#include "jobs/control.hpp"

#include <sys/socket.h>

#include <thread>

namespace toolhost::processes {
namespace {

/// For the moments in which a job has no socket to wait on: just before its start, and just after its end.
constexpr milliseconds kShortPause{5};

/// Returns the connection, or an empty Fd if no supervisor is there. Throws Error if it refuses.
Fd ask(const Job& job, Kind kind, std::initializer_list<std::string_view> parts = {}) {
  constexpr milliseconds kAnswerTime{10000};
  Fd socket = connect_in(job.folder);
  if (!socket || !send_message(socket.get(), kind, parts)) return {};
  if (wait_readable({socket.get()}, kAnswerTime) < 0) {
    throw Error(cat("The supervisor of '", job.id, "', pid ", job.supervisor_pid(), ", does not answer."));
  }
  const std::optional<Message> answer = receive_message(socket.get());
  if (answer && answer->kind == Kind::failed) throw Error(cat("Process '", job.id, "': ", answer->parts.at(0)));
  return answer ? std::move(socket) : Fd();
}

}  // namespace

Watch::Watch(const Job& job, Kind what) : socket_(job.state.over() ? Fd() : ask(job, what)) {}

bool Watch::wait(Patience& patience, std::optional<milliseconds> silence) {
  const Patience::Outcome outcome = patience.wait_for(socket_.get(), socket_ ? silence : kShortPause);
  if (outcome == Patience::Outcome::cancelled) throw Error("The call was cancelled.");
  if (outcome == Patience::Outcome::time_up) return false;
  if (!socket_) return !silence;
  std::array<char, 1024> nudges;
  const ssize_t got = recv(socket_.get(), nudges.data(), nudges.size(), MSG_DONTWAIT);
  if (got < 0 && errno == EAGAIN) return !silence;
  if (got <= 0) socket_ = Fd();
  return true;
}

void begin_stop(Job& job, milliseconds grace) {
  while (!job.state.over() && !ask(job, Kind::stop, {cat(grace.count())}) && job.state.status == Status::starting) {
    std::this_thread::sleep_for(kShortPause);
    job.refresh();
  }
}

void stop_jobs(std::vector<Job>& jobs, milliseconds grace, const Call& call) {
  std::vector<std::string> failures;  // One job that cannot be stopped must not spare the others.
  std::erase_if(jobs, [&](Job& job) {
    try {
      begin_stop(job, grace);
      return false;
    } catch (const Error& error) {
      failures.emplace_back(error.what());
      return true;
    }
  });
  Patience patience(call);
  patience.at_most(std::chrono::duration<double>(grace + kKillPatience).count()).within_time_of(call.caller());
  for (Job& job : jobs) {
    Watch watch(job, Kind::watch_state);
    for (job.refresh(); !job.state.over(); job.refresh()) {
      if (watch.wait(patience)) continue;
      throw Error(cat("Process '", job.id, "' has not ended yet, and toolhost keeps trying: see list. A process that ",
                      "belongs to another user, or is stuck in the kernel, cannot be killed from here."));
    }
  }
  if (!failures.empty()) throw Error(join(failures, " "));
}

void stop_job(Job& job, milliseconds grace, const Call& call) {
  std::vector<Job> one{job};
  stop_jobs(one, grace, call);
  job = std::move(one.front());
}

void send_to_job(const Job& job, const Input& input, std::string_view bytes) {
  if (!job.state.over() && ask(job, Kind::input, {to_json(input).str(), bytes})) return;
  throw Error(cat("Process '", job.id, "' is not running. Use read for its last output, or restart it."));
}

}  // namespace toolhost::processes
