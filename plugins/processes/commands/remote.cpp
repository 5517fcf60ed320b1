#include "commands/remote.hpp"

#include <algorithm>
#include <span>
#include <toolhost/parallel.hpp>
#include <toolhost/strings.hpp>

#include "commands/execute.hpp"
#include "commands/patience.hpp"

namespace toolhost::processes {
namespace {

using Outcome = ExecEach::Outcome;

std::string name_of_machine(const Context& context, const std::string& machine) try {
  if (machine.empty()) return "local";
  const Machines::Reply found = context.machines({.machine = machine});
  return found.is_group ? machine : found.machines.at(0).name;
} catch (const Error&) {
  return machine;
}

template <class Service>
typename Service::Reply ask(const Context& context, const Use<Service>& service,
                            const typename Service::Request& request, const std::string& machine, const Call& call) {
  try {
    return service(request, call);
  } catch (const Error& error) {
    throw Error(cat("Cannot run on \"", abridge(name_of_machine(context, machine), 80), "\" through the ssh plugin. ",
                    error.what()));
  }
}

/// The part of the call's audit row for `command`, which is the request's command number `index`.
WorkPart make_work_part(const Context& context, const Exec::Request& command, size_t index) {
  constexpr size_t kIndexOffset = 1'000'000;  // Gives all names one length, so that they sort as the commands do.
  return {.row = command.audit_row.value_or(0),
          .name = cat('#', kIndexOffset + index),
          .target = name_of_machine(context, command.machine)};
}

/// Runs one of several commands. It is audited as it ends, so that a cancelled call loses no machine's result.
void run_part(Context& context, const Exec::Request& command, size_t index, Outcome& outcome, const Call& call) {
  const Clock::time_point start = Clock::now();
  try {
    outcome.reply = execute(context, command, call);
  } catch (const std::exception& error) {
    outcome.error = error.what();
  }
  const auto& reply = outcome.reply;
  if (!command.audit_row || (reply && !reply->exit_code)) return;  // A job is audited by Endings.
  WorkPart part = make_work_part(context, command, index);
  part.duration_ms = std::chrono::duration_cast<milliseconds>(Clock::now() - start).count();
  if (reply) {
    part.outcome = classify_exit(reply->exit_code, reply->timed_out.value_or(false), reply->signal.has_value());
    part.exit_code = reply->exit_code;
  } else {
    part.outcome = call.cancelled() ? WorkOutcome::cancelled : WorkOutcome::failed;
    part.note = cut(outcome.error.value_or(""), '\n').first;  // Only the cause: the output so far may follow it.
  }
  context.audit.set_part(part);
}

void audit_skipped_commands(const Context& context, std::span<const Exec::Request> commands,
                            std::span<const Outcome> outcomes) {
  for (size_t index = 0; index < commands.size(); ++index) {
    if (!commands[index].audit_row || outcomes[index].reply || outcomes[index].error) continue;
    WorkPart part = make_work_part(context, commands[index], index);
    part.outcome = WorkOutcome::cancelled;
    part.note = "Not started.";
    context.audit.set_part(part);
  }
}

void run_batch(Context& context, std::span<const Exec::Request> commands, size_t first_index, std::span<Outcome> batch,
               const Patience& patience, const Call& call) {
  side_by_side(batch.size(), ExecEach::kMostAtOnce, [&](size_t index) {
    if (!patience.is_up() && !call.cancelled())
      run_part(context, commands[first_index + index], first_index + index, batch[index], call);
  });
}

}  // namespace

Placement place(Context& context, const Ssh::Request& request, const Call& call) {
  const Exec::Request& command = request.command;
  if (command.machine.empty()) {
    Launch launch = context.launcher.prepare(command);
    std::string directory = launch.directory;
    return {std::move(launch), std::move(directory)};
  }
  check_request(command);
  Ssh::Request without_input = request;
  without_input.command.input.clear();
  // A time-out must not run while a dead connection is replaced.
  without_input.overlap = !request.job && !command.timeout_seconds;
  const Ssh::Reply stand_in = ask(context, context.ssh, without_input, command.machine, call);
  return {
      context.launcher.prepare(
          {.argv = stand_in.argv, .directory = "/", .env = stand_in.env, .timeout_seconds = command.timeout_seconds}),
      command.directory, stand_in.machine, stand_in.ticket};
}

Machines::Reply look_up(Context& context, const std::string& machine, const Call& call) {
  return ask(context, context.machines, {.machine = machine, .addresses = true}, machine, call);
}

bool listens_there(Context& context, const std::string& machine, int port, const Call& call) {
  constexpr const char* kScript = R"(grep -qs ":$(printf %04X "$1") [0-9A-F:]* 0A" /proc/net/tcp /proc/net/tcp6 || )"
                                  R"({ ! [ -e /proc/net/tcp ] && netstat -an | grep -q "[.:]$1 .*LISTEN"; })";
  try {
    const Exec::Request probe{.argv = {"sh", "-c", kScript, "sh", cat(port)}, .machine = machine, .timeout_seconds = 5};
    return execute(context, probe, call).succeeded();
  } catch (const Error&) {
    return false;  // The job itself says if the machine is out of reach.
  }
}

ExecEach::Reply execute_each(Context& context, const ExecEach::Request& request, const Call& call) {
  std::vector<Exec::Request> commands;
  for (const std::string& machine : request.machines) commands.emplace_back(request.command).machine = machine;
  commands.insert(commands.end(), request.commands.begin(), request.commands.end());
  ExecEach::Reply reply;
  Patience patience(call);
  for (const Exec::Request& command : commands) {
    check_request(command);
    reply.outcomes.push_back({command.machine});
    if (command.background == Exec::Background::when_slow) patience.within_time_of(call.caller());
  }
  for (std::span<Outcome> rest = reply.outcomes; !rest.empty();) {
    const std::span<Outcome> batch = rest.first(std::min(request.batch_size.value_or(rest.size()), rest.size()));
    run_batch(context, commands, commands.size() - rest.size(), batch, patience, call);
    if (call.cancelled() || !std::ranges::all_of(batch, &Outcome::succeeded)) break;
    rest = rest.subspan(batch.size());
  }
  audit_skipped_commands(context, commands, reply.outcomes);
  if (call.cancelled() && !is_host_shutting_down(call))
    throw Error("The call was cancelled, and its commands were stopped.");
  return reply;
}

}  // namespace toolhost::processes
