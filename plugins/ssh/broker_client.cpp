#include "broker_client.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "commands/descriptor_passing.hpp"

namespace toolhost::ssh {

BrokerClient::PreparedCommand BrokerClient::prepare_command(CommandRequest command, int cancel_fd) {
  const std::shared_ptr<const Process> process = get_or_start_process();
  const std::optional<BrokerReply> reply = send_request(*process, {.command = std::move(command)}, cancel_fd);
  if (!reply) throw Error(cat(helper_path_, " exited before it replied. Nothing has run; try again."));
  if (!reply->error.empty()) throw Error(reply->error);
  return {reply->link_name, process->ticket_prefix + reply->link_name};
}

std::string BrokerClient::get_outcome_error(const std::string& ticket) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Process> process = process_;
  lock.unlock();
  if (process && ticket.starts_with(process->ticket_prefix)) {
    const BrokerRequest request{.link_name = ticket.substr(process->ticket_prefix.size())};
    if (const std::optional<BrokerReply> reply = send_request(*process, request, -1)) return reply->error;
  }
  return "The command's outcome is unknown: toolhost-ssh-helper, which held its connection, was killed or replaced.";
}

std::shared_ptr<const BrokerClient::Process> BrokerClient::get_or_start_process() {
  const std::lock_guard lock(mutex_);
  // The broker never writes to its control socket, which is therefore readable only after the broker's exit.
  if (process_ && wait_readable({process_->control_socket.get()}, 0ms) < 0) return process_;
  auto [client_socket, broker_socket] = socket_pair();
  const pid_t pid = spawn({.argv = {helper_path_, std::string(kBrokerArgument)}, .descriptors = {broker_socket.get()}});
  // The broker may outlive this instance of the plugin.
  std::thread([pid] { TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0)); }).detach();
  process_ = std::make_shared<Process>(std::move(client_socket), cat(pid, ':'));
  return process_;
}

std::optional<BrokerReply> BrokerClient::send_request(const Process& process, const BrokerRequest& request,
                                                      int cancel_fd) {
  auto [client_socket, broker_socket] = socket_pair();
  if (!send_descriptor(process.control_socket.get(), broker_socket.get())) return std::nullopt;
  broker_socket = Fd();
  if (!send_json_line(client_socket.get(), to_json(request))) return std::nullopt;
  const std::optional<JsonDocument> reply = receive_json_line(client_socket.get(), cancel_fd);
  if (!reply) return std::nullopt;
  return from_json<BrokerReply>(reply->root());
}

}  // namespace toolhost::ssh
