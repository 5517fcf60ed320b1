// Passes file descriptors over a Unix socket, each group with one byte.
#pragma once

#include <optional>
#include <toolhost/posix.hpp>
#include <vector>

namespace toolhost::ssh {

/// False if the peer has closed `socket`.
bool send_descriptor(int socket, int descriptor);
/// Waits for a group of up to three descriptors. Returns nullopt if the peer has closed `socket`.
std::optional<std::vector<Fd>> receive_descriptors(int socket);

}  // namespace toolhost::ssh
