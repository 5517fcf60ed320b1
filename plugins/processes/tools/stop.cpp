#include <unistd.h>

#include "common/linux_processes.hpp"
#include "jobs/control.hpp"
#include "tools/tools.hpp"

namespace toolhost::processes {
namespace {

constexpr milliseconds kLongGrace{10000};

struct Named {
  std::string process_id;
};

struct Stopped {
  std::string process_id;
  std::string message;
  std::optional<int> exit_code;
  std::optional<std::string> signal;

  static Fields<Stopped> fields() {
    return {arg(&Stopped::process_id, "process_id", "The process"), arg(&Stopped::message, "message", "What was done"),
            arg(&Stopped::exit_code, "exit_code", "How it ended"),
            arg(&Stopped::signal, "signal", "The signal that ended it")};
  }
};

struct AllStopped {
  size_t stopped_count = 0;
  std::string message;
  std::optional<std::string> note{};

  static Fields<AllStopped> fields() {
    return {arg(&AllStopped::stopped_count, "stopped_count", "How many processes were stopped"),
            arg(&AllStopped::message, "message", "What was done"),
            arg(&AllStopped::note, "note", "What was left running")};
  }
};

std::string unconfirmed(const Job& job) {
  return cat("Asked process '", job.id, "' to stop. ", job.trouble().value_or(""));
}

void declare_stop_tool(Plugin& plugin, Context& context, std::string_view name, std::string_view title,
                       milliseconds grace) {
  plugin
      .tool(name,
            cat("Ends a process and all its children: TERM, then KILL after ", grace.count() / 1000,
                " seconds. Its entry and output stay."),
            arg(&Named::process_id, "process_id", "The process"))
      .title(title)
      .mutates()
      .own_work()
      .rank(kJobToolRank)
      .preview([&context](const Named& in, Call& call) {
        const CallerInfo caller = call.caller();
        const Job job = context.jobs.get(in.process_id, caller);
        return Preview{
            .command = cat("stop '", job.id, "'"),
            .target = job.record.machine,
            .details = cat("process: ", JsonText(job.record.command).str(), "\nstarted by: ", job.record.caller),
            .effect = job.record.caller == caller.id ? Effect::mutate : Effect::destructive};
      })
      .run([&context, grace](const Named& in, Call& call) {
        Job job = context.jobs.get(in.process_id, call.caller());
        stop_job(job, grace, call);
        if (job.stop_unconfirmed()) return Stopped{job.id, unconfirmed(job), {}, {}};
        return Stopped{job.id, cat("Stopped process '", job.id, "'"), job.state.exit_code, job.state.signal};
      });
}

/// Two windows of one stdio client are one caller, and only their toolhost processes tell them apart.
bool belongs_to(const Job& job, const CallerInfo& caller) {
  const bool other_window =
      caller.interface == Interface::stdio && job.record.host != identity_of(getpid()) && is_alive(job.record.host);
  return job.record.caller == caller.id && !other_window;
}

AllStopped kill_all(const Context& context, const Call& call) {
  const CallerInfo caller = call.caller();
  std::vector<Job> own;
  size_t others = 0;
  for (Job& job : context.jobs.all()) {
    if (job.state.over() || !job.visible_to(caller)) continue;
    if (belongs_to(job, caller)) {
      own.push_back(std::move(job));
    } else {
      ++others;
    }
  }
  stop_jobs(own, kGrace, call);
  std::vector<std::string> notes;
  for (const Job& job : own) {
    if (job.stop_unconfirmed()) notes.push_back(unconfirmed(job));
  }
  const size_t stopped = own.size() - notes.size();
  AllStopped reply{stopped, cat("Stopped ", stopped, " process(es)")};
  if (others > 0)
    notes.push_back(cat(others, " process(es) of other clients still run. See list, and kill them by id."));
  if (!notes.empty()) reply.note = join(notes, " ");
  return reply;
}

}  // namespace

void declare_stop_tools(Plugin& plugin, Context& context) {
  declare_stop_tool(plugin, context, "kill", "Kill a process", kGrace);
  declare_stop_tool(plugin, context, "stop", "Stop a process gently", kLongGrace);
  plugin.tool("kill_all", "Ends every process that this client started, as kill does. Other clients' go on.")
      .title("Kill this client's processes")
      .mutates()
      .own_work()
      .rank(kJobToolRank)
      .run([&context](Call& call) { return kill_all(context, call); });
}

}  // namespace toolhost::processes
