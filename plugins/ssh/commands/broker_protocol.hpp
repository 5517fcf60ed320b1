// The protocol between the plugin and its broker (see helper/broker.hpp).
//
// For each request, the plugin passes a new socket over the broker's control socket, writes one line of JSON to it,
// and reads one back. Closing that socket cancels the request.
#pragma once

#include <optional>

#include "remote/scripts.hpp"

namespace toolhost::ssh {

/// The argument that makes toolhost-ssh-helper a broker, with the control socket as its standard input.
inline constexpr std::string_view kBrokerArgument = "broker";

/// Prepares a command, which starts once toolhost-ssh-link connects to the reply's `link_name`.
struct CommandRequest {
  Endpoint endpoint{};
  Seat seat{};
  Program program{};
  bool is_job = false;              // On a POSIX machine, only checks that the job can start.
  bool requires_posix = false;      // For a job with a terminal or restarts.
  bool allows_early_reply = false;  // As Ssh::Request::overlap.

  static Fields<CommandRequest> fields() {
    return {arg(&CommandRequest::endpoint, "endpoint", ""),
            arg(&CommandRequest::seat, "seat", ""),
            arg(&CommandRequest::program, "program", ""),
            arg(&CommandRequest::is_job, "is_job", ""),
            arg(&CommandRequest::requires_posix, "requires_posix", ""),
            arg(&CommandRequest::allows_early_reply, "allows_early_reply", "")};
  }
};

struct BrokerRequest {
  std::optional<CommandRequest> command{};
  std::string link_name{};  // Without `command`: asks for the outcome of this link's command.

  static Fields<BrokerRequest> fields() {
    return {arg(&BrokerRequest::command, "command", ""), arg(&BrokerRequest::link_name, "link_name", "")};
  }
};

struct BrokerReply {
  std::string link_name{};  // Empty for a job on a POSIX machine.
  std::string error{};      // Why the command cannot start, or why its outcome is unknown.

  static Fields<BrokerReply> fields() {
    return {arg(&BrokerReply::link_name, "link_name", ""), arg(&BrokerReply::error, "error", "")};
  }
};

/// False if the peer has closed `socket`.
bool send_json_line(int socket, const JsonText& message);
/// Returns nullopt if the peer has closed `socket`. Throws Cancelled once `cancel_fd` is readable.
std::optional<JsonDocument> receive_json_line(int socket, int cancel_fd = -1);

}  // namespace toolhost::ssh
