#pragma once

#include <memory>
#include <mutex>

#include "commands/broker_protocol.hpp"

namespace toolhost::ssh {

/// Starts the broker (see helper/broker.hpp) at the first request, and again if it was killed.
class BrokerClient {
 public:
  struct PreparedCommand {
    std::string link_name;  // The argument of toolhost-ssh-link. Empty for a job on a POSIX machine.
    std::string ticket;     // For get_outcome_error().
  };

  explicit BrokerClient(std::string helper_path) : helper_path_(std::move(helper_path)) {}

  /// Throws Error if the command cannot start.
  PreparedCommand prepare_command(CommandRequest command, int cancel_fd);
  /// Why the exit status of the ticket's link is not its command's, or "".
  std::string get_outcome_error(const std::string& ticket);

 private:
  struct Process {
    Fd control_socket;
    std::string ticket_prefix;
  };

  std::shared_ptr<const Process> get_or_start_process();
  /// Returns nullopt if the broker has exited.
  static std::optional<BrokerReply> send_request(const Process& process, const BrokerRequest& request, int cancel_fd);

  const std::string helper_path_;
  std::mutex mutex_;
  std::shared_ptr<const Process> process_;
};

}  // namespace toolhost::ssh
