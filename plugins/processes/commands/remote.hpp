// Commands on other machines. A local program stands in for each: see <toolhost/services/ssh.hpp>.
#pragma once

#include <toolhost/services/exec.hpp>

#include "context.hpp"

namespace toolhost::processes {

/// How a command starts, and where it really runs.
struct Placement {
  Launch launch;
  std::string directory;
  std::string machine{};  // Its name; "" is this one.
  std::string ticket{};   // For SshOutcome.
};

/// Logs in if the command has a machine, and starts nothing. Throws Error for a request that cannot run.
Placement place(Context& context, const Ssh::Request& request, const Call& call);

/// What a name stands for, with the addresses that a preview shows.
Machines::Reply look_up(Context& context, const std::string& machine, const Call& call);

/// Whether anything on the machine listens on a TCP port.
bool listens_there(Context& context, const std::string& machine, int port, const Call& call);

/// The exec_each service.
ExecEach::Reply execute_each(Context& context, const ExecEach::Request& request, const Call& call);

}  // namespace toolhost::processes
