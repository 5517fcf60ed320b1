// Other machines, over SSH: the services, and the list of tools. See docs/ssh.md.
#include <algorithm>
#include <cctype>
#include <toolhost/services/ssh.hpp>

#include "remote/job_order.hpp"
#include "tools/tools.hpp"

namespace toolhost::ssh {
namespace {

/// Linux passes no longer variable to a program.
constexpr size_t kMaxJobOrderBytes = 130000;

Machines::Reply look_up(Context& context, const Machines::Request& request) {
  const std::shared_ptr<const Roster> roster = context.book.roster();
  Machines::Reply reply;
  std::vector<const Record*> records;
  if (request.machine.empty()) {
    for (const Record& record : roster->all()) records.push_back(&record);
  } else if (const Record* record = roster->find(request.machine)) {
    records = {record};
  } else {
    records = roster->select(request.machine);
    reply.is_group = true;
  }
  for (const Record* record : records) {
    const Shown shown = show(context, *roster, *record);
    reply.machines.push_back({shown.id, shown.name, shown.host, shown.port, shown.user, shown.os, shown.group,
                              request.addresses ? context.address(*roster, *record) : "", record->roots,
                              record->revision});
  }
  return reply;
}

void check_names(const std::map<std::string, std::string>& env) {
  for (const auto& [name, value] : env) {
    const bool plain = std::ranges::all_of(name, [](unsigned char byte) { return std::isalnum(byte) || byte == '_'; });
    if (plain && !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0) continue;
    throw Error(
        cat("env: on another machine, a name has letters, digits and '_' only, unlike \"", abridge(name, 60), "\"."));
  }
}

Seat seat_for(Context& context, const Record& record, const Endpoint& endpoint, const Exec::Request& command) {
  Seat seat{command.user, "", command.directory};
  if (seat.user.empty()) return seat;
  seat.sudo_password = !command.sudo_password.empty()
                           ? command.sudo_password
                           : context.secret(record.sudo_password_secret).value_or(endpoint.target().password);
  // sudo would read the first line, and leave the rest to the shell.
  if (seat.sudo_password.find_first_of("\r\n") != std::string::npos) {
    throw Error("The sudo password holds a line break. Store it again without one.");
  }
  return seat;
}

Ssh::Reply stand_in(Context& context, const Ssh::Request& request, const Call& call) {
  const Exec::Request& command = request.command;
  check_names(command.env);
  const std::shared_ptr<const Roster> roster = context.book.roster();
  const Record& record = roster->get(command.machine);
  const Endpoint endpoint = context.endpoint(*roster, record);
  const Seat seat = seat_for(context, record, endpoint, command);
  const Program program{command.command, command.argv, command.env};
  const auto [link_name, ticket] =
      context.broker.prepare_command({.endpoint = endpoint,
                                      .seat = seat,
                                      .program = program,
                                      .is_job = request.job,
                                      .requires_posix = request.terminal || request.restarts,
                                      .allows_early_reply = request.overlap},
                                     call.cancel_fd());
  if (!link_name.empty()) {
    return {.argv = {context.program("toolhost-ssh-link"), link_name}, .machine = record.name, .ticket = ticket};
  }
  const int lease_seconds = command.keep ? 0 : context.settings.lease_seconds;
  const std::string order = to_json(JobOrder{endpoint, seat, program, request.terminal, lease_seconds}).str();
  if (order.size() > kMaxJobOrderBytes) throw Error("The command is too long for a job. Upload it as a script.");
  return {.argv = {endpoint.helper}, .env = {{kJobVariable, order}}, .machine = record.name};
}

void provide_services(Plugin& plugin, Context& context) {
  provide<Machines>(plugin, [&context](const Machines::Request& request) { return look_up(context, request); });
  provide<Ssh>(plugin,
               [&context](const Ssh::Request& request, Call& call) { return stand_in(context, request, call); });
  provide<SshOutcome>(plugin, [&context](const SshOutcome::Request& request) {
    return SshOutcome::Reply{context.broker.get_outcome_error(request.ticket)};
  });
}

}  // namespace
}  // namespace toolhost::ssh

TOOLHOST_PLUGIN(plugin, "ssh", "0.1.0") {
  using namespace toolhost::ssh;
  Context& context = plugin.keep<Context>(plugin);
  provide_services(plugin, context);
  provide_exchange(plugin, context);
  declare_listing(plugin, context);
  declare_editing(plugin, context);
  declare_import(plugin, context);
  declare_test_and_trust(plugin, context);
  declare_transfers(plugin, context);
  declare_checks(plugin, context);
}
