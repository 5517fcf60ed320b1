#include "commands/execute.hpp"

#include <toolhost/ext/caller.h>

#include "commands/patience.hpp"
#include "commands/remote.hpp"
#include "commands/run.hpp"
#include "jobs/logs.hpp"

namespace toolhost::processes {
namespace {

using Background = Exec::Background;

CallerInfo caller_of(const Call& call) {
  try {
    return call.caller();
  } catch (const Error&) {
    // A plugin that acts on its own behalf has all the time it needs, and its jobs end with toolhost.
    return {"plugin", Role::viewer, Interface::stdio, std::nullopt};
  }
}

/// One command, from its launch to the reply. It becomes a job only if something of it outlasts
/// the reply or toolhost: the command, a process that it left, or output that did not fit.
class Execution {
 public:
  Execution(Context& context, const Exec::Request& request, const Call& call, bool terminal = false)
      : context_(context),
        request_(request),
        call_(call),
        caller_(caller_of(call)),
        limits_{request.output_limit, request.stderr_limit, request.raw},
        placement_(
            place(context, {request, request.keep || request.background == Background::at_once, terminal}, call)),
        run_(context.launcher.take()) {
    launch_.capture_bytes = limits_.capture_bytes();
    launch_.secrets = request.secrets;
    launch_.pty = launch_.open_input = terminal;
  }

  Exec::Reply run() try {
    start();
    wait();
    const Report& report = run_.await_report();
    Fitted output = fit(report.streams, limits_, context_.mask);
    if (const std::string doubt = remote_doubt(report.state); !doubt.empty()) {
      throw Error(cat(placement_.machine, ": ", report.state.timed_out ? "The command reached its time-out. " : "",
                      doubt, output.texts[0].empty() ? "" : "\nIts output so far:\n", output.texts[0]));
    }
    if (!report.state.over()) {
      become_job();
    } else if (output.truncated) {
      try_to_keep_output();
    }
    if (job_) {
      if (!report.state.exit_code) audit_job();
      release();
    } else if (!output_dropped_) {
      context_.launcher.give_back(std::move(run_).finish());
    }
    return reply(report, std::move(output));
  } catch (const Error&) {
    if (!released_) run_.stop();  // Otherwise the supervisor would take the closed socket for the end of toolhost.
    throw;
  }

 private:
  void start() {
    if (!request_.keep && request_.background != Background::at_once) {
      run_.launch(launch_, request_.input, make_fallback_job());
      return;
    }
    // The folder comes first, so that nothing starts that could not go on.
    context_.jobs.check_room();
    const Job& job = add_job();
    try {
      run_.launch(launch_, request_.input);
      run_.record(context_.jobs.recording_for(job));
      release();
    } catch (const Error&) {
      context_.jobs.remove(job);
      throw;
    }
  }

  void wait() {
    Patience patience(call_);
    if (request_.background == Background::when_slow) patience.within_time_of(caller_);
    if (request_.background == Background::at_once) patience.at_most(0);
    while (!run_.report()) {
      const Patience::Outcome outcome = patience.wait_for(run_.socket());
      if (outcome == Patience::Outcome::cancelled && !(outlives_host() && is_host_shutting_down(call_))) cancel();
      if (outcome != Patience::Outcome::ready) {
        become_job();
        run_.ask_for_report();
        return;
      }
      if (run_.hear()) try_to_keep_output();
    }
  }

  [[noreturn]] void cancel() {
    if (request_.keep && job_) {
      audit_job();
      throw Error(cat("The call was cancelled. The command goes on as '", job_->id, "'."));
    }
    run_.stop();
    const std::string doubt = remote_doubt(run_.await_report().state);
    throw Error(doubt.empty() ? "The call was cancelled, and the command was stopped."
                              : "The call was cancelled. " + doubt);
  }

  /// Why the end of a stand-in says nothing about its command's, or "".
  std::string remote_doubt(const State& state) const {
    constexpr int kSshFailed = 255;
    const bool is_plain = !state.over() || (state.exit_code != kSshFailed && state.signal != "SIGKILL");
    return placement_.ticket.empty() || is_plain ? "" : context_.outcome({placement_.ticket}).doubt;
  }

  /// Whether the command runs to completion if toolhost ends first.
  bool outlives_host() const { return request_.background == Background::when_slow; }

  std::optional<FallbackJob> make_fallback_job() const {
    if (!outlives_host()) return std::nullopt;
    FallbackJob fallback;
    std::optional<Job> job = job_;
    if (!job) {
      std::tie(job, fallback.files.emplace_back()) = context_.jobs.make_unregistered_job(make_record(true));
      fallback.recording = context_.jobs.recording_for(*job);
    }
    if (const auto row = get_audit_row()) fallback.files.push_back(context_.endings.make_expectation_file(*job, *row));
    return fallback;
  }

  Record make_record(bool keep) const {
    const std::string& shown = request_.label.empty() ? request_.command : request_.label;
    // Masked first, since an id is made of the command's words.
    const std::string command = context_.mask(shown.empty() ? join(request_.argv, " ") : shown, false);
    Record record = record_for(caller_, command, placement_.directory, run_.get_supervisor_identity(), keep);
    record.machine = placement_.machine;
    record.pty = launch_.pty;
    return record;
  }

  const Job& add_job() { return job_.emplace(context_.jobs.add(make_record(request_.keep))); }

  std::optional<int64_t> get_audit_row() const {
    return request_.audit_row ? request_.audit_row : context_.audit.row_of(call_);
  }

  /// Keeps the row of the tool call `started` until the job ends.
  void audit_job() {
    if (const auto row = get_audit_row()) context_.endings.expect(*job_, *row);
  }

  void become_job() {
    if (job_) return;
    const Job& job = add_job();
    run_.record(context_.jobs.recording_for(job), make_fallback_job());
  }

  /// A full disk is no reason to fail a command whose reply needs none.
  void try_to_keep_output() {
    try {
      if (!output_dropped_) become_job();
    } catch (const Error&) {
      run_.record({});
      output_dropped_ = true;
    }
  }

  void release() {
    if (job_ && !std::exchange(released_, true)) run_.release(job_->record.keep);
  }

  Exec::Reply reply(const Report& report, Fitted output) const {
    const State& state = report.state;
    Exec::Reply reply{.exit_code = state.exit_code,
                      .out = std::move(output.texts[0]),
                      .err = std::move(output.texts[1]),
                      .duration_ms = state.exit_code ? state.duration_ms : unix_time_ms() - state.started_ms,
                      .truncated = output.truncated,
                      .signal = state.signal};
    if (state.timed_out) reply.timed_out = true;
    if (job_) reply.process_id = job_->id;
    if (job_ && !state.over()) reply.cursor = job_->cursor_at({report.streams[0].size, report.streams[1].size});
    if (std::string text = note(state, output.truncated); !text.empty()) reply.note = std::move(text);
    return reply;
  }

  std::string note(const State& state, bool truncated) const {
    std::vector<std::string> sentences;
    if (state.timed_out) sentences.emplace_back("The command reached its time-out.");
    if (state.status == Status::stopping) {
      sentences.emplace_back("Some of its processes have not ended yet: see list.");
    } else if (!state.over()) {
      sentences.emplace_back(state.exit_code ? "The command has left processes running." : "The command still runs.");
      sentences.emplace_back("Follow it with read and this cursor, or end it with kill.");
      if (!placement_.ticket.empty())
        sentences.emplace_back("It ends if the connection breaks; a job from run does not.");
    }
    if (truncated && job_) {
      sentences.emplace_back("For the output that was left out, use read with this process_id.");
      if (const uint64_t skipped = count_skipped_bytes(*job_); skipped > 0) sentences.push_back(describe_gaps(skipped));
    }
    if (truncated && (output_dropped_ || state.output_lost)) {
      sentences.emplace_back("Not all of the output that was left out could be written to disk.");
    }
    if (std::string hint = path_hint(state, placement_); !hint.empty()) sentences.push_back(std::move(hint));
    return join(sentences, " ");
  }

  Context& context_;
  const Exec::Request& request_;
  const Call& call_;
  const CallerInfo caller_;
  OutputLimits limits_;
  Placement placement_;
  Launch& launch_ = placement_.launch;
  Run run_;
  std::optional<Job> job_;
  bool released_ = false;
  bool output_dropped_ = false;
};

}  // namespace

Exec::Reply execute(Context& context, const Exec::Request& request, const Call& call) {
  return Execution(context, request, call).run();
}

Exec::Reply execute_in_terminal(Context& context, Exec::Request request, const Call& call) {
  // A terminal would echo the one, and hiding the other holds back each word until it is complete.
  if (!request.input.empty() || !request.secrets.empty()) throw Error("A terminal takes neither input nor secrets.");
  request.background = Background::at_once;
  return Execution(context, request, call, true).run();
}

bool is_host_shutting_down(const Call& call) {
  try {
    const auto* extension = static_cast<const th_caller*>(require_extension(call.host(), TH_EXT_CALLER));
    return request(call.host(), call.handle(), extension->describe, json_object())["shutting_down"].is_true();
  } catch (const Error&) {
    return true;  // The plugin is isolated, and its host has exited.
  }
}

std::string path_hint(const State& state, const Placement& placement) {
  constexpr int kNotFound = 127;
  if (state.exit_code != kNotFound || !placement.machine.empty()) return {};
  return cat("If a program was not found: PATH was ", abridge(placement.launch.search_path(), 1500),
             ". The owner can set search_path under [plugins.processes].");
}

}  // namespace toolhost::processes
