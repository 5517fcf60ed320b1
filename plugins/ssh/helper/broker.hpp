// The broker holds the pooled connections of one instance of the plugin, and relays the commands that run on them.
// It is a process of its own so that, like a supervisor, it outlives toolhost while a command runs.
#pragma once

namespace toolhost::ssh {

/// Serves requests (see commands/broker_protocol.hpp). Exits the process once `control_socket` has been closed and
/// the last command has ended.
[[noreturn]] void run_broker(int control_socket);

}  // namespace toolhost::ssh
