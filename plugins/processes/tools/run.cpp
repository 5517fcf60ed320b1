#include "commands/run.hpp"

#include "commands/environment.hpp"
#include "commands/execute.hpp"
#include "jobs/control.hpp"
#include "jobs/readiness.hpp"
#include "tools/tools.hpp"

namespace toolhost::processes {
namespace {

constexpr double kEarlyFailureSeconds = 1;
constexpr double kUsualWaitSeconds = 30;
constexpr size_t kFirstLines = 100;
constexpr size_t kLongestEcho = 1000;

/// run's arguments. The job keeps them, for restart.
struct Start {
  std::string command;
  std::string name;
  std::string cwd;
  std::map<std::string, std::string> env;
  std::string wait_for;
  std::optional<double> wait_seconds;
  Restart restart = Restart::never;
  int max_restarts = 10;
  bool pty = false;
  bool keep = false;
  std::string machine;
  std::string user;

  static Fields<Start> fields() {
    return {
        arg(&Start::command, "command", "The command, for bash unless the owner chose another shell"),
        arg(&Start::name, "name", "Its process_id, in place of one made from the command").optional(),
        arg(&Start::cwd, "cwd", "The folder to run it in").optional(),
        arg(&Start::env, "env", "Environment variables to add").optional(),
        arg(&Start::wait_for, "wait_for",
            R"(Return as soon as this holds: "port:3000", "exit", or "log:" and a regular expression for a line of output)")
            .optional(),
        arg(&Start::wait_seconds, "wait_seconds", "The longest wait: 30 with wait_for, otherwise 1")
            .range(0, kLongestWaitSeconds),
        arg(&Start::restart, "restart", "When to start it again by itself, after a pause that doubles").optional(),
        arg(&Start::max_restarts, "max_restarts", "Give up after this many short runs in a row")
            .range(1, 1000000)
            .optional(),
        arg(&Start::pty, "pty", "Give it a terminal, for a REPL or a prompt. All output is then stdout").optional(),
        arg(&Start::keep, "keep", "Let it go on when this client disconnects").optional(),
        arg(&Start::machine, "machine", "The name or id of an SSH machine, in place of this one").optional(),
        arg(&Start::user, "user", "Run it as this user, through sudo").optional()};
  }
};

struct Started {
  std::string process_id{};
  std::string command{};
  std::string message{};
  std::optional<std::string> logs{};
  Status status = Status::starting;
  int pid = 0;
  std::optional<int> exit_code{};
  std::optional<bool> ready{};
  std::string cursor{};
  std::optional<std::string> note{};

  static Fields<Started> fields() {
    return {arg(&Started::process_id, "process_id", "Names it to read, send_input, restart, stop and kill"),
            arg(&Started::command, "command", "The command"),
            arg(&Started::message, "message", "What was done"),
            arg(&Started::logs, "logs", "Up to 100 lines of each stream"),
            arg(&Started::status, "status", "How it is doing now"),
            arg(&Started::pid, "pid", "0 if it has ended"),
            arg(&Started::exit_code, "exit_code", "Once it has ended"),
            arg(&Started::ready, "ready", "Whether wait_for came true"),
            arg(&Started::cursor, "cursor", "Give this to read for what it prints next"),
            arg(&Started::note, "note", "What to know or do next")};
  }
};

struct RestartInput {
  std::string process_id;
};

std::string start_file(const Job& job) { return job.folder + "/run.json"; }

Start start_of(const Job& job) {
  if (job.record.from_run) return from_json<Start>(JsonDocument(read_or_empty(start_file(job))).root());
  // The tool that started it may have gates of its own, which a restart must not get round.
  throw Error(cat("Process '", job.id, "' was not started by run. Call the tool that started it again."));
}

Preview preview_of(Context& context, const Start& start, const Call& call) {
  const bool local = start.machine.empty();
  std::string details = describe_surroundings(local ? resolve_directory(start.cwd) : start.cwd, start.env);
  if (!start.user.empty()) details += cat("\nuser: ", JsonText(start.user).str());
  if (!start.name.empty()) details += cat("\nname: ", JsonText(start.name).str());
  if (start.restart != Restart::never)
    details += cat("\nrestart: ", name_of(start.restart), ", ", start.max_restarts, " times");
  if (start.pty) details += "\npty: true";
  if (start.keep) details += "\nkeep: true";
  if (local) return {.command = start.command, .details = details};
  const Machines::Reply found = look_up(context, start.machine, call);
  found.one(start.machine);
  return {.command = start.command, .target = found.target(), .details = details};
}

PortProbe probe_for(Context& context, const std::string& machine, const Call& call) {
  if (machine.empty()) return {};
  return [&context, machine, &call](int port) { return listens_there(context, machine, port, call); };
}

/// Starts a job, or one that is over once more, and watches its first moments.
class Starter {
 public:
  Starter(Context& context, Start start, const Call& call)
      : context_(context),
        start_(std::move(start)),
        call_(call),
        readiness_(start_.wait_for, probe_for(context, start_.machine, call)) {
    Exec::Request request{.command = start_.command,
                          .directory = start_.cwd,
                          .env = start_.env,
                          .user = start_.user,
                          .machine = start_.machine,
                          .keep = start_.keep || keeps_jobs(call.caller())};
    // Python holds back what it prints to a pipe, so a quiet server's log would stay empty.
    if (!start_.machine.empty() || start_.user.empty()) request.env.emplace("PYTHONUNBUFFERED", "1");
    placement_ = place(
        context,
        {.command = request, .job = true, .terminal = start_.pty, .restarts = start_.restart != Restart::never}, call);
    launch_.open_input = true;
    launch_.pty = start_.pty;
    launch_.restart = start_.restart;
    launch_.max_restarts = start_.max_restarts;
    start_.cwd = placement_.directory;
  }

  Started start(const Job* earlier) {
    const Offsets from = earlier != nullptr ? log_ends(*earlier) : Offsets{};
    Job job = launch(earlier);
    const bool ready = watch(job, from);
    const bool failed = has_failed(job) && !(ready && readiness_.waits_for_exit());
    if (failed) stop_job(job, kGrace, call_);
    const Page page = read_page(job, {.from = from, .last = true, .lines = kFirstLines, .room = 20000}, context_.mask);
    if (failed) throw failure(job, page);

    if (ready && readiness_.waits_for_exit()) {
      const State& state = job.state;
      set_work_result(call_,
                      {classify_exit(state.exit_code, state.timed_out, state.signal.has_value()), state.exit_code});
    }

    Started reply{.process_id = job.id,
                  .command = abridge(job.record.command, kLongestEcho),
                  .message = cat(earlier != nullptr ? "Restarted" : "Started", " process '", job.id, "'"),
                  .status = job.state.status,
                  .pid = job.state.pid,
                  .exit_code = job.state.exit_code,
                  .cursor = job.cursor_at(page.next)};
    if (!page.logs.empty()) reply.logs = page.logs;
    if (!start_.wait_for.empty()) reply.ready = ready;
    if (reply.ready == false) {
      reply.note = job.state.over() ? "It ended before wait_for came true."
                                    : "wait_for has not come true yet. Follow the process with read and this cursor.";
    }
    // The search for wait_for covers the whole log, and not only the last lines.
    if (const uint64_t skipped = reply.ready == false ? count_skipped_bytes(job) : page.skipped; skipped > 0) {
      reply.note = cat(reply.note.value_or(""), reply.note ? " " : "", describe_gaps(skipped));
    }
    return reply;
  }

 private:
  Job launch(const Job* earlier) {
    Run run(context_.launcher.take());
    Record record = record_for(call_.caller(), context_.mask(start_.command, false), start_.cwd,
                               run.get_supervisor_identity(), start_.keep);
    record.pty = start_.pty;
    record.from_run = true;
    record.machine = placement_.machine;
    context_.endings.audit_ended();  // The new job may replace the record of one that has ended.
    Job job = earlier != nullptr ? context_.jobs.renew(*earlier, record)
                                 : context_.jobs.add(record, std::string(trim(start_.name)));
    try {
      replace_file(start_file(job), to_json(start_).str());
      if (const auto row = context_.audit.row_of(call_)) context_.endings.expect(job, *row);
      run.launch(launch_);
      run.record(context_.jobs.recording_for(job));
      run.release(job.record.keep);
    } catch (const Error&) {
      if (earlier == nullptr) context_.jobs.remove(job);
      if (earlier != nullptr) write_state(job.folder, earlier->state);
      throw;
    }
    return job;
  }

  bool watch(Job& job, const Offsets& from) {
    Patience patience(call_);
    patience.at_most(start_.wait_seconds.value_or(start_.wait_for.empty() ? kEarlyFailureSeconds : kUsualWaitSeconds))
        .within_time_of(call_.caller());
    try {
      return readiness_.await(job, from, patience, context_.mask);
    } catch (const Error&) {
      if (call_.cancelled()) begin_stop(job, kGrace);
      throw;
    }
  }

  Error failure(const Job& job, const Page& page) const {
    return Error{json_object({{"error", cat("Process '", job.id, "' failed to start. Logs:\n", page.logs)},
                              {"process_id", job.id},
                              {"exit_code", job.state.exit_code},
                              {"signal", job.state.signal},
                              {"note", unless_empty(path_hint(job.state, placement_))}})
                     .str()};
  }

  Context& context_;
  Start start_;
  const Call& call_;
  Readiness readiness_;
  Placement placement_;
  Launch& launch_ = placement_.launch;
};

}  // namespace

void declare_run_and_restart(Plugin& plugin, Context& context) {
  plugin
      .tool<Start>("run",
                   "Starts a command in the background, such as a server, a watcher or a REPL. It reports a failure "
                   "within the first second, or returns as soon as wait_for holds. Follow it with read and send_input.")
      .title("Start a background process")
      .destructive()
      .rank(kJobToolRank)
      .preview([&context](const Start& start, Call& call) { return preview_of(context, start, call); })
      .run([&context](Start start, Call& call) { return Starter(context, std::move(start), call).start(nullptr); });

  plugin
      .tool("restart",
            "Stops a process that run started, starts it again the same way, and waits as run did. Its log goes on.",
            arg(&RestartInput::process_id, "process_id", "The id that run gave"))
      .title("Restart a process")
      .destructive()
      .rank(kJobToolRank)
      .preview([&context](const RestartInput& in, Call& call) {
        const Job job = context.jobs.get(in.process_id, call.caller());
        Preview preview = preview_of(context, start_of(job), call);
        preview.details += cat("\nstops first: ", job.id);
        return preview;
      })
      .run([&context](const RestartInput& in, Call& call) {
        Job job = context.jobs.get(in.process_id, call.caller());
        Start start = start_of(job);
        start.keep = job.record.keep;
        stop_job(job, kGrace, call);
        return Starter(context, std::move(start), call).start(&job);
      });
}

}  // namespace toolhost::processes
